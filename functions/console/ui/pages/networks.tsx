import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Network, Subnet } from '../../../../client/networks.ts'
import { type Api, useApi } from '../api.ts'
import { byCidr, byLabel, count } from '../format.ts'
import { useLoad } from '../load.ts'
import { FilterBox, Loaded, Page } from '../parts/frame.tsx'
import { Meter } from '../parts/meter.tsx'
import { NewNetwork } from '../parts/network-forms.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, CidrLink, Known, Lines, Link, Text } from '../parts/text.tsx'

const SUBNETS_SHOWN = 3

export type Brief = Pick<Subnet, 'id' | 'name' | 'cidr' | 'network_id'>

export async function listBriefSubnets(api: Api): Promise<Brief[]> {
  return (await api.subnets.list({ fields: ['id', 'name', 'cidr', 'network_id'] })).sort(byCidr)
}

export function Adjacency({ network }: { network: Pick<Network, 'l2_adjacency'> }): VNode {
  return (
    <span title={`l2_adjacency: ${network.l2_adjacency}`}>
      {network.l2_adjacency ? <Badge>L2 adjacent</Badge> : <Badge tone="accent">Routed</Badge>}
    </span>
  )
}

type Row = Network & { readonly blocks: readonly Brief[] }

async function read(api: Api): Promise<Row[]> {
  const fields = ['id', 'name', 'project_id', 'shared', 'router:external', 'l2_adjacency', 'subnets']
  const [networks, subnets] = await Promise.all([api.networks.list({ fields }), listBriefSubnets(api)])
  const byId = new Map(subnets.map((subnet) => [subnet.id, subnet]))
  const blocksOf = (network: Network): Brief[] => network.subnets.flatMap((id) => byId.get(id) ?? []).sort(byCidr)
  return networks.sort(byLabel).map((network) => ({ ...network, blocks: blocksOf(network) }))
}

export function NetworksPage(): VNode {
  const api = useApi()
  const load = useLoad(read, [])
  const [filter, setFilter] = useState('')
  const matches = ({ name, blocks }: Row): boolean =>
    [name, ...blocks.map(({ cidr }) => cidr)].some((text) => text.toLowerCase().includes(filter))
  const actions = (
    <>
      {Boolean(load.data?.length) && <FilterBox label="Filter networks" onChange={setFilter} />}
      {api.mayWrite && <NewNetwork />}
    </>
  )
  return (
    <Page title="Networks" actions={actions}>
      <Loaded from={load}>
        {(rows) => (
          <Table
            rows={rows.filter(matches)}
            step={25}
            empty={rows.length > 0 ? 'No network matches.' : <NoNetworks />}
            columns={{
              Network: (network) => <Link section="networks" to={network} />,
              Kind: (network) => (
                <div class="badges">
                  <Adjacency network={network} />
                  {network.shared && <Badge>shared</Badge>}
                  {network['router:external'] && <Badge>external</Badge>}
                </div>
              ),
              Subnets: ({ blocks }) => <Blocks blocks={blocks} />,
              Project: (network) => <Known kind="projects" id={network.project_id} />,
              'IPv4 in use': (network) => (api.owns(network) ? <Fullness id={network.id} /> : <Text>{null}</Text>),
            }}
          />
        )}
      </Loaded>
    </Page>
  )
}

function NoNetworks(): VNode {
  return (
    <>
      There are no networks yet. Make one, bring yours with <code>berth import</code>, or look around with{' '}
      <code>berth demo</code>.
    </>
  )
}

function Blocks({ blocks }: { blocks: readonly Brief[] }): VNode {
  const links = blocks.slice(0, SUBNETS_SHOWN).map((subnet) => <CidrLink key={subnet.id} to={subnet} />)
  const rest = blocks.length - links.length
  return <Lines>{rest > 0 ? [...links, `and ${count(rest)} more`] : links}</Lines>
}

/** Counted only for the rows that are drawn. IPv6 is left out, since a /64 would drown the rest. */
function Fullness({ id }: { id: string }): VNode {
  const { data, error } = useLoad((api) => api.networks.usage(id), [id])
  if (error) return <span title={error.message}>unknown</span>
  if (!data) return <span class="loading" aria-busy="true" />
  const subnets = data.filter((subnet) => subnet.ip_version === 4)
  const sum = (name: 'held' | 'free'): bigint => subnets.reduce((total, subnet) => total + BigInt(subnet[name]), 0n)
  return subnets.length > 0 ? <Meter held={sum('held')} free={sum('free')} /> : <Text>{null}</Text>
}
