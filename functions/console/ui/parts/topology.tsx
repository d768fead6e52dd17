import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Aggregate } from '../../../../client/hosts.ts'
import type { DhcpSeat, Subnet } from '../../../../client/networks.ts'
import { useApi } from '../api.ts'
import { byLabel, count, counted, labelOf, naturally } from '../format.ts'
import { useLoad } from '../load.ts'
import { Ask, Field } from './dialog.tsx'
import { Empty, Loaded } from './frame.tsx'
import { Meter } from './meter.tsx'
import { DrainButton } from './network-forms.tsx'
import { Badge, CidrLink, HostLink, Text } from './text.tsx'

const HOSTS_AT_FIRST = 12
const SEGMENTS_AT_FIRST = 12

interface Props {
  networkId: string
  routed: boolean
  subnets: readonly Subnet[]
  /** In lower case. Only the segments that have it in their name, physical network, subnets or hosts are shown. */
  filter: string
}

/** A network's segments, each with its subnets, how full it is, its hosts and its DHCP servers. For admins. */
export function Topology({ networkId: id, routed, subnets, filter }: Props): VNode {
  const [all, setAll] = useState(false)
  const subnetsOf = (segment: Aggregate): Subnet[] =>
    subnets.filter((subnet) => !routed || subnet.segment_id === segment.id)
  const matches = (segment: Aggregate): boolean =>
    [
      labelOf(segment),
      segment.physical_network ?? '',
      ...segment.hosts,
      ...subnetsOf(segment).map(({ cidr }) => cidr),
    ].some((text) => text.toLowerCase().includes(filter))
  const load = useLoad((api) => Promise.all([api.hosts.aggregates(id), api.networks.dhcpServers(id)]), [id])
  return (
    <Loaded from={load}>
      {([segments, dhcpServers]) =>
        segments.length === 0 ? (
          <Empty>This network has no segment.</Empty>
        ) : (
          <div class={routed ? 'topology routed' : 'topology'}>
            <p class="spine">
              {routed
                ? 'Routed between segments: an address works only in its own'
                : 'One layer-2 domain: an address works on every segment'}
            </p>
            <div class="segments">
              {segments
                .filter(matches)
                .sort(byLabel)
                .slice(0, all ? undefined : SEGMENTS_AT_FIRST)
                .map((segment) => (
                  <Segment
                    key={segment.id}
                    segment={segment}
                    subnets={subnetsOf(segment)}
                    dhcpServers={dhcpServers.filter(({ segment_id, host }) =>
                      routed ? segment_id === segment.id : host === null || segment.hosts.includes(host),
                    )}
                  />
                ))}
            </div>
            {!all && segments.filter(matches).length > SEGMENTS_AT_FIRST && (
              <p class="pager">
                <button type="button" onClick={() => setAll(true)}>
                  Show all {count(segments.filter(matches).length)} segments
                </button>
              </p>
            )}
          </div>
        )
      }
    </Loaded>
  )
}

interface SegmentProps {
  segment: Aggregate
  subnets: readonly Subnet[]
  dhcpServers: readonly DhcpSeat[]
}

function Segment({ segment, subnets, dhcpServers }: SegmentProps): VNode {
  const { network_type: type, physical_network: physical, segmentation_id: tag, inventory } = segment
  const families = Object.entries({ IPv4: inventory.ipv4, IPv6: inventory.ipv6 }).filter(
    ([, { total, used }]) => total > 0 || used > 0,
  )
  const api = useApi()
  const served = dhcpServers.some((server) => server.alive)
  return (
    <article class="segment card" aria-label={`Segment ${labelOf(segment)}`}>
      <header>
        <h3>
          <Text>{labelOf(segment)}</Text> {segment.drained && <Badge tone="warn">drained</Badge>}
        </h3>
        <span class="faint">
          {type} {tag} {physical && 'on '}
          {physical && <Text>{physical}</Text>}
        </span>
      </header>
      <div class="lines">
        {subnets.map((subnet) => (
          <CidrLink key={subnet.id} to={subnet} />
        ))}
        {subnets.length === 0 && <span class="faint">No subnet</span>}
      </div>
      {families.map(([label, { used, reserved, free }]) => (
        <Meter key={label} label={label} held={BigInt(used) + BigInt(reserved)} free={free} />
      ))}
      <h4>
        {counted(segment.hosts.length, 'host')}
        {!served && subnets.some((subnet) => subnet.enable_dhcp) && <Badge tone="warn">no DHCP agent</Badge>}
      </h4>
      <Hosts segment={segment} dhcpServers={dhcpServers} />
      {api.mayAdminister && (
        <div class="actions">
          <Ask
            look="small"
            of={labelOf(segment)}
            label="Rename"
            title="Name of the segment"
            verb="Save"
            act={(field) => api.segments.update(segment.id, { name: field('name') }).then(() => 'Saved.')}
          >
            <Field label="Name" name="name" value={segment.name} />
          </Ask>
          <DrainButton look="small" kind="segment" id={segment.id} label={labelOf(segment)} drained={segment.drained} />
        </div>
      )}
    </article>
  )
}

/** Those that serve DHCP come first, so they are never among the hidden ones. */
function Hosts({ segment, dhcpServers }: Omit<SegmentProps, 'subnets'>): VNode {
  const [all, setAll] = useState(false)
  const serverOn = new Map(dhcpServers.map((server) => [server.host, server]))
  const disabled = new Set(segment.disabled_hosts)
  const hosts = segment.hosts.toSorted((a, b) => Number(serverOn.has(b)) - Number(serverOn.has(a)) || naturally(a, b))
  const shown = all ? hosts : hosts.slice(0, HOSTS_AT_FIRST)
  return (
    <ul class="hosts">
      {shown.map((name) => {
        const server = serverOn.get(name)
        return (
          <li key={name}>
            <HostLink name={name} />
            {server && <Badge tone={server.alive ? 'good' : 'bad'}>{server.alive ? 'DHCP' : 'DHCP, silent'}</Badge>}
            {disabled.has(name) && <Badge tone="warn">disabled</Badge>}
          </li>
        )
      })}
      {shown.length < hosts.length && (
        <li>
          <button type="button" class="small" onClick={() => setAll(true)}>
            Show all {count(hosts.length)}
          </button>
        </li>
      )}
    </ul>
  )
}
