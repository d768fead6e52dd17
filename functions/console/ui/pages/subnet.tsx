import type { VNode } from 'preact'
import type { Drain } from '../../../../client/drains.ts'
import type { Network, Segment, Subnet } from '../../../../client/networks.ts'
import { type Api, useApi } from '../api.ts'
import { labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, type Place } from '../location.ts'
import { AddressMap } from '../parts/address-map.tsx'
import { Rename } from '../parts/dialog.tsx'
import { Empty, Facts, Loaded, Page, Section } from '../parts/frame.tsx'
import { isSelfAddressed, Reserve } from '../parts/holding.tsx'
import { DrainButton, EditPools } from '../parts/network-forms.tsx'
import { Ports } from '../parts/ports.tsx'
import { Badge, Lines, Link, Text } from '../parts/text.tsx'

/** Segments and drains are for admins to see. */
async function read(api: Api, id: string): Promise<[Subnet, Network, Segment | undefined, Drain | undefined]> {
  const subnet = await api.subnets.get(id)
  return Promise.all([
    subnet,
    api.networks.get(subnet.network_id),
    api.admin && subnet.segment_id ? api.segments.get(subnet.segment_id) : undefined,
    api.admin ? api.drains.get('subnet', id, 1).then(({ drain }) => drain) : undefined,
  ])
}

function codes(texts: readonly string[]): VNode {
  return (
    <Lines>
      {texts.map((text) => (
        <span key={text} class="code">
          {text}
        </span>
      ))}
    </Lines>
  )
}

export function SubnetPage(place: Place): VNode {
  const { id, query } = place
  const api = useApi()
  const load = useLoad(() => read(api, id), [id])
  const countHeld = async (): Promise<number> => Number((await api.subnets.map(id)).inventory.held)
  return (
    <Loaded from={load}>
      {([subnet, network, segment, drain]) => (
        <Page
          title={subnet.cidr}
          trail={
            <>
              <a href={href('networks')}>Networks</a>
              <Link section="networks" to={network} />
            </>
          }
          badges={
            <>
              {subnet.ipv6_address_mode && <Badge>{subnet.ipv6_address_mode}</Badge>}
              {drain?.subnets[0]?.drained && <Badge tone="warn">{drain.drained ? 'drained' : 'rack drained'}</Badge>}
            </>
          }
          actions={
            <>
              {api.mayChange(network) && <Rename of={subnet} save={(labels) => api.subnets.update(id, labels)} />}
              {api.mayChange(network) && !isSelfAddressed(subnet) && <EditPools subnet={subnet} />}
              {api.mayAdminister && drain && (
                <DrainButton kind="subnet" id={id} label={subnet.cidr} drained={drain.drained} />
              )}
              {api.mayWrite && !isSelfAddressed(subnet) && <Reserve subnet={subnet} />}
            </>
          }
        >
          <Facts
            of={{
              Name: <Text>{subnet.name}</Text>,
              Description: subnet.description !== '' && <Text>{subnet.description}</Text>,
              Rack: segment && <Text>{segment.name || segment.physical_network || labelOf(segment)}</Text>,
              Gateway: codes(subnet.gateway_ip ? [subnet.gateway_ip] : []),
              Pools: codes(subnet.allocation_pools.map(({ start, end }) => `${start} – ${end}`)),
              DHCP: subnet.enable_dhcp ? 'on' : 'off',
              DNS: subnet.dns_nameservers.length > 0 && codes(subnet.dns_nameservers),
              ID: codes([subnet.id]),
            }}
          />
          <Section title="Addresses">
            {api.owns(network) ? (
              <AddressMap subnet={subnet} query={query} />
            ) : (
              <Empty>The map is for the project that owns this network. Your own ports are listed below.</Empty>
            )}
          </Section>
          <Ports
            place={place}
            filters={{ network_id: network.id, fixed_ips: `subnet_id=${id}` }}
            total={api.owns(network) ? countHeld : undefined}
            empty="No port has an address in this subnet."
          />
        </Page>
      )}
    </Loaded>
  )
}
