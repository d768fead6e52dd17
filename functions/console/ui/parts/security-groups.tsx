import type { VNode } from 'preact'
import type { Port } from '../../../../client/networks.ts'
import type { Api } from '../api.ts'
import { labelOf, shortId } from '../format.ts'
import { useLoad } from '../load.ts'
import { Empty, Loaded, Section } from './frame.tsx'
import { Table } from './table.tsx'
import { Lines, Text } from './text.tsx'

/** The fields of Neutron's that are shown. */
interface Rule {
  readonly id: string
  readonly direction: string
  readonly ethertype: string
  readonly protocol: string | null
  readonly port_range_min: number | null
  readonly port_range_max: number | null
  readonly remote_ip_prefix: string | null
  readonly remote_group_id: string | null
  readonly remote_address_group_id: string | null
}

interface Group {
  readonly id: string
  readonly name: string
  readonly security_group_rules: readonly Rule[]
}

async function listGroups(api: Api, ids: readonly string[]): Promise<Group[]> {
  if (ids.length === 0) return []
  const options = { query: { id: [...new Set(ids)] } }
  return (await api.connection.request<{ security_groups: Group[] }>('GET', '/network/v2.0/security-groups', options))
    .security_groups
}

async function read(api: Api, ids: readonly string[]): Promise<[own: Group[], remote: Group[]]> {
  const own = await listGroups(api, ids)
  const remoteIds = own.flatMap((group) => group.security_group_rules.flatMap((rule) => rule.remote_group_id ?? []))
  return [own, await listGroups(api, remoteIds)]
}

function describe(rule: Rule, remotes: readonly Group[]): string {
  const { port_range_min: first, port_range_max: last, remote_group_id: id, remote_address_group_id: addresses } = rule
  const range = first === null ? '' : ` ${first}${last === null || last === first ? '' : `–${last}`}`
  const group = id && `group ${labelOf(remotes.find((each) => each.id === id) ?? { id })}`
  const remote = group ?? (addresses ? `address group ${shortId(addresses)}` : (rule.remote_ip_prefix ?? 'anywhere'))
  return `${rule.ethertype} ${rule.protocol ?? 'all'}${range} ${rule.direction === 'ingress' ? 'from' : 'to'} ${remote}`
}

export function SecurityGroups({ port }: { port: Port }): VNode {
  const load = useLoad((api) => read(api, port.security_groups), [port.security_groups])
  const allowed =
    (direction: string, remotes: readonly Group[]) =>
    (group: Group): VNode => (
      <Lines>
        {group.security_group_rules
          .filter((rule) => rule.direction === direction)
          .map((rule) => (
            <Text key={rule.id}>{describe(rule, remotes)}</Text>
          ))}
      </Lines>
    )
  return (
    <Section title="Security groups">
      {port.port_security_enabled ? (
        <Loaded from={load}>
          {([groups, remotes]) => (
            <Table
              rows={groups}
              empty="It is in no group that you can see. Without a group, nothing is let in or out."
              columns={{
                Group: (group) => <Text>{labelOf(group)}</Text>,
                'Lets in': allowed('ingress', remotes),
                'Lets out': allowed('egress', remotes),
              }}
            />
          )}
        </Loaded>
      ) : (
        <Empty>Port security is off, so nothing is filtered.</Empty>
      )}
    </Section>
  )
}
