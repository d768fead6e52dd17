import type { VNode } from 'preact'
import type { Network, Port } from '../../../../client/networks.ts'
import { prefix } from '../../../../core/ip/prefix.ts'
import { overlaps } from '../../../../core/ip/range.ts'
import type { Api } from '../api.ts'
import { type FoundPorts, findOthers, findPorts, type Other, type Reading, readingOf } from '../find.ts'
import { byLabel, shortId } from '../format.ts'
import { useLoad } from '../load.ts'
import { type Place, searchHref } from '../location.ts'
import { Empty, Loaded, Page, Section } from '../parts/frame.tsx'
import { History } from '../parts/history.tsx'
import { ReleaseButton } from '../parts/holding.tsx'
import { usePortColumns } from '../parts/ports.tsx'
import { Table } from '../parts/table.tsx'
import { CidrLink, Known, Lines, Link, Lookup, NetworkLink, Text, Time } from '../parts/text.tsx'
import { Adjacency, type Brief, listBriefSubnets } from './networks.tsx'

interface Found extends Reading, FoundPorts {
  readonly subnets: readonly (Brief & { readonly network?: Network })[]
  readonly networks: readonly Network[]
  readonly others: readonly Other[]
}

async function find(api: Api, text: string, networkId: string | undefined): Promise<Found> {
  const reading = readingOf(text)
  const { block } = reading
  const [found, others, subnets, networks, host] = await Promise.all([
    findPorts(api, reading, networkId),
    findOthers(api, text),
    listBriefSubnets(api),
    api.networks.list({ fields: ['id', 'name', 'l2_adjacency'] }),
    api.admin && !block
      ? Promise.resolve()
          .then(() => api.hosts.get(text))
          .catch(() => undefined)
      : undefined,
  ])
  const lower = text.toLowerCase()
  const named = ({ id, name }: Brief | Network): boolean =>
    (lower.startsWith(shortId(id)) && id.startsWith(lower)) || name.toLowerCase().includes(lower)
  const near = ({ cidr }: Brief): boolean =>
    block ? block.family === prefix(cidr).family && overlaps(block, prefix(cidr)) : cidr.startsWith(text)
  const byId = new Map(networks.map((network) => [network.id, network]))
  return {
    ...reading,
    ...found,
    others: host ? [{ kind: 'Host', section: 'hosts', to: { id: text, name: text } }, ...others] : others,
    subnets: subnets
      .filter((each) => (named(each) || near(each)) && each.network_id === (networkId ?? each.network_id))
      .map((each) => ({ ...each, network: byId.get(each.network_id) })),
    networks: networks.filter(named).sort(byLabel),
  }
}

const HINT = 'Search for an address, a CIDR, a MAC, a host, an id, or the beginning of any word of a name.'

export function SearchPage({ query }: Place): VNode {
  const text = query.get('q')?.trim() ?? ''
  const networkId = query.get('network') ?? undefined
  return (
    <Page title={text || 'Search'}>
      {networkId && (
        <p class="faint">
          On <NetworkLink id={networkId} /> only. <a href={searchHref(text)}>Search every network</a>
        </p>
      )}
      {text ? <Results key={text} text={text} networkId={networkId} /> : <Empty>{HINT}</Empty>}
    </Page>
  )
}

function Results({ text, networkId }: { text: string; networkId?: string }): VNode {
  const load = useLoad((api) => find(api, text, networkId), [text, networkId])
  return (
    <Loaded from={load}>
      {(found) => {
        const { address, others, ports, shares, past_holders: past, subnets, networks } = found
        if (!address && [others, ports, shares, past, subnets, networks].every(({ length }) => length === 0)) {
          return <Empty>Nothing was found. {HINT}</Empty>
        }
        return (
          <>
            {others.map(({ kind, section, to }) => (
              <Section key={kind + to.id} title={kind}>
                <Link section={section} to={to} />
              </Section>
            ))}
            {(address || ports.length > 0) && <Ports {...found} />}
            {address && (
              <Section title="History">
                <History address={address} networkId={networkId} />
              </Section>
            )}
            {past.length > 0 && <PastHolders {...found} />}
            {shares.length > 0 && <Shares {...found} />}
            {found.more && <p class="faint">More may match. Type more of the name.</p>}
            {networks.length > 0 && <Networks {...found} />}
            {subnets.length > 0 && <Subnets {...found} />}
          </>
        )
      }}
    </Loaded>
  )
}

function Ports({ address, ports }: Found): VNode {
  const release = address !== undefined && ((port: Port) => <ReleaseButton port={port} address={address} />)
  const { Port: name = false, ...others } = usePortColumns()
  return (
    <Section title={address ? 'Held by' : 'Ports'}>
      <Table
        rows={ports}
        columns={{ Port: name, Network: (port) => <NetworkLink id={port.network_id} />, ...others, Action: release }}
        empty="No port that you can see holds it."
      />
    </Section>
  )
}

function PastHolders({ past_holders: holders }: Found): VNode {
  return (
    <Section title="Past holders">
      <Table
        rows={holders}
        empty="None."
        columns={{
          Port: ({ name, port_id: id }) => <Text>{name || shortId(id)}</Text>,
          Network: (holder) => <NetworkLink id={holder.network_id} />,
          Addresses: ({ addresses }) => (
            <Lines>
              {addresses.map((each) => (
                <Lookup key={each}>{each}</Lookup>
              ))}
            </Lines>
          ),
          Project: (holder) => <Known kind="projects" id={holder.project_id} />,
          Until: ({ until }) => <Time>{until}</Time>,
        }}
      />
    </Section>
  )
}

function Shares({ shares }: Found): VNode {
  return (
    <Section title="Shares">
      <Table
        rows={shares}
        empty="None."
        columns={{
          Share: (share) => <Link section="share" to={share} />,
          Project: (share) => <Known kind="projects" id={share.project_id} />,
        }}
      />
    </Section>
  )
}

function Networks({ networks }: Found): VNode {
  return (
    <Section title="Networks">
      <Table
        rows={networks}
        empty="None."
        columns={{
          Network: (network) => <Link section="networks" to={network} />,
          Kind: (network) => <Adjacency network={network} />,
        }}
      />
    </Section>
  )
}

function Subnets({ subnets }: Found): VNode {
  return (
    <Section title="Subnets">
      <Table
        rows={subnets}
        empty="None."
        columns={{
          Subnet: (subnet) => <CidrLink to={subnet} />,
          Name: (subnet) => <Text>{subnet.name}</Text>,
          Network: ({ network, network_id: id }) => <Link section="networks" to={network ?? { id }} />,
        }}
      />
    </Section>
  )
}
