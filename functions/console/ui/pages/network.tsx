import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Network, Subnet } from '../../../../client/networks.ts'
import { useApi } from '../api.ts'
import { byCidr, labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, type Place } from '../location.ts'
import { Rename } from '../parts/dialog.tsx'
import { Facts, FilterBox, Loaded, Page, Section } from '../parts/frame.tsx'
import { Meter } from '../parts/meter.tsx'
import { AddRack, AddSubnet } from '../parts/network-forms.tsx'
import { Ports } from '../parts/ports.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, CidrLink, Known, Text } from '../parts/text.tsx'
import { Topology } from '../parts/topology.tsx'
import { Adjacency } from './networks.tsx'

/** Not their routes, of which each rack has one for every other. */
const SUBNET_FIELDS = ['id', 'name', 'cidr', 'segment_id', 'gateway_ip', 'enable_dhcp', 'ipv6_address_mode']

export function NetworkPage(place: Place): VNode {
  const { id } = place
  const api = useApi()
  const { admin } = api
  const [filter, setFilter] = useState('')
  const load = useLoad(
    () => Promise.all([api.networks.get(id), api.subnets.list({ network_id: id, fields: SUBNET_FIELDS })]),
    [id],
  )
  return (
    <Loaded from={load}>
      {([network, subnets]) => (
        <Page
          title={labelOf(network)}
          trail={<a href={href('networks')}>Networks</a>}
          badges={
            <>
              <Adjacency network={network} />
              {network.shared && <Badge>shared</Badge>}
              {!network.admin_state_up && <Badge tone="bad">down</Badge>}
            </>
          }
          actions={api.mayChange(network) && <Rename of={network} save={(labels) => api.networks.update(id, labels)} />}
        >
          <Facts
            of={{
              Description: network.description !== '' && <Text>{network.description}</Text>,
              Project: <Known kind="projects" id={network.project_id} />,
              l2_adjacency: String(network.l2_adjacency),
              MTU: network.mtu,
              Tags: network.tags.length > 0 && <Text>{network.tags.join(', ')}</Text>,
              ID: <span class="code">{network.id}</span>,
            }}
          />
          {admin && (
            <Section
              title="Segments"
              actions={
                <>
                  {!network.l2_adjacency && <FilterBox label="Filter segments" onChange={setFilter} />}
                  {api.mayAdminister && (!network.l2_adjacency || subnets.length === 0) && (
                    <AddRack network={network} subnets={subnets} />
                  )}
                </>
              }
            >
              <Topology
                filter={filter}
                networkId={id}
                routed={!network.l2_adjacency}
                subnets={subnets.toSorted(byCidr)}
              />
            </Section>
          )}
          <Section
            title="Subnets"
            actions={
              api.mayChange(network) && network.l2_adjacency && <AddSubnet network={network} subnets={subnets} />
            }
          >
            <Subnets network={network} subnets={subnets.toSorted(byCidr)} />
          </Section>
          <Ports
            place={place}
            filters={{ network_id: id }}
            total={api.owns(network) ? () => api.networks.countPorts(id) : undefined}
            empty="There are no ports on this network."
          />
        </Page>
      )}
    </Loaded>
  )
}

function Subnets({ network, subnets }: { network: Network; subnets: readonly Subnet[] }): VNode {
  const owned = useApi().owns(network)
  const usage = useLoad(async (api) => (owned ? api.networks.usage(network.id) : []), [network.id])
  const counts = new Map(usage.data?.map((each) => [each.subnet_id, each]))
  function inUse({ id }: Subnet): VNode {
    const counted = counts.get(id)
    if (counted) return <Meter held={counted.held} free={counted.free} />
    return usage.busy ? <span class="loading" aria-busy="true" /> : <span title={usage.error?.message}>unknown</span>
  }
  return (
    <Table
      rows={subnets}
      step={25}
      empty="This network has no subnet, so its ports get no address."
      columns={{
        Subnet: (subnet) => <CidrLink to={subnet} />,
        Name: (subnet) => <Text>{subnet.name}</Text>,
        Gateway: (subnet) => <span class="code">{subnet.gateway_ip ?? '–'}</span>,
        DHCP: (subnet) => (subnet.enable_dhcp ? (subnet.ipv6_address_mode ?? 'on') : 'off'),
        'In use': owned && inUse,
      }}
    />
  )
}
