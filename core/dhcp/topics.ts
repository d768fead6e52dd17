import { isDeepStrictEqual } from 'node:util'
import type { Host } from '../hosts/model.ts'
import { peersFor } from '../hosts/topics/peers.ts'
import { configSignal, hostSignal, networkSignal, portSignal } from '../hosts/topics/signals.ts'
import { defineTopic, type Entry, statesOf } from '../hosts/topics/type.ts'
import { type Port, ports, subnets } from '../network/model.ts'
import { configRow } from '../platform/config/settings.ts'
import type { Context } from '../platform/context.ts'
import type { Change } from '../platform/domain.ts'
import { untilReadable } from '../platform/events/reactions.ts'
import { inBatches } from '../platform/store/read.ts'
import { type DhcpServer, type MetadataProxy, metadataProxy, SERVERS_PER_READ, serversOf } from './feed.ts'
import { assignedHosts, DHCP_TOPIC, type Group, groupId, groups } from './model.ts'

/** The servers that a host should run, by group. The scheduler announces each assignment that it changes. */
export const dhcpTopic = defineTopic<DhcpServer>({
  name: DHCP_TOPIC,
  kinds: [],
  touched: async () => [],
  async open(ctx, host, key) {
    if (key !== host.name) return undefined
    await configRow(ctx, { fresh: true })
    return {
      async *list(after) {
        for await (const rows of inBatches(groups.by(ctx, 'host', key, { after }), SERVERS_PER_READ)) {
          yield* await serverEntries(ctx, host, rows)
        }
      },
      get: async (ids) => serverEntries(ctx, host, await groups.getMany(ctx, ids)),
      dependsOn: [hostSignal.of(key), configSignal.of('all')],
    }
  },
})

async function serverEntries(ctx: Context, host: Host, rows: readonly { data: Group }[]): Promise<Entry<DhcpServer>[]> {
  const assigned = rows.map((row) => row.data)
  const servers = new Map((await serversOf(ctx, host, assigned)).map((server) => [server.groupId, server]))
  return assigned.flatMap(({ id, networkId, seats }) => {
    const assignment = seats.find((each) => each.host === host.name)
    if (!assignment) return []
    const value = servers.get(id) ?? null
    const leases = value?.subnets.map((subnet) => leaseTopic.of(subnet.id)) ?? []
    const follows = value ? [...leases, ...peersFor(value.segment), metadataTopic.of(host.name)] : []
    return { id, value, follows, dependsOn: [networkSignal.of(networkId), portSignal.of(assignment.portId)] }
  })
}

/** One entry or none. It holds a secret, so it is only for a host that runs a server. */
export const metadataTopic = defineTopic<MetadataProxy>({
  name: 'metadata',
  kinds: [],
  touched: async () => [],
  async open(ctx, host, key) {
    if (key !== host.name || !(await groups.find(ctx, 'host', key))) return undefined
    await configRow(ctx, { fresh: true })
    const value = await metadataProxy(ctx)
    const entries = value ? [{ id: 'proxy', value }] : []
    return { list: () => entries, get: async () => entries, dependsOn: [configSignal.of('all')] }
  },
})

function leaseOf(port: Port | undefined): unknown {
  return (
    port && [
      port.mac,
      port.fixedIps,
      port.dhcpOptions,
      port.deviceId,
      port.deviceOwner,
      port.projectId,
      port.dnsName,
      port.dnsDomain,
    ]
  )
}

/** The ports on one subnet, for the hosts that are assigned to serve it. */
export const leaseTopic = defineTopic<Port>({
  name: 'leases',
  reactionName: 'dhcp.leases',
  kinds: ['port'],
  async touched(ctx, all) {
    const changes = (all as readonly Change<Port>[]).filter(
      ({ before, after }) => !isDeepStrictEqual(leaseOf(before), leaseOf(after)),
    )
    await untilReadable(ctx, ports, changes, ['subnet'])
    return changes
      .flatMap(statesOf)
      .flatMap(({ id, fixedIps }) => fixedIps.map(({ subnetId }) => ({ key: subnetId, id })))
  },
  async open(ctx, host, subnetId) {
    const subnet = (await subnets.get(ctx, subnetId))?.data
    if (!subnet || !(await serves(ctx, host, subnet))) return undefined
    return {
      async *list(after) {
        for await (const { data } of ports.by(ctx, 'subnet', subnetId, { after })) yield { id: data.id, value: data }
      },
      async get(ids) {
        const found = (await ports.getMany(ctx, ids)).map(({ data }) => ({ id: data.id, value: data }))
        return found.filter(({ value }) => ports.valuesIn('subnet', value).includes(subnetId))
      },
    }
  },
})

async function serves(
  ctx: Context,
  { name }: Host,
  subnet: { networkId: string; segmentId: string | null },
): Promise<boolean> {
  const { networkId, segmentId } = subnet
  const own = await groups.get(ctx, groupId(networkId, segmentId))
  if (own || segmentId !== null) return assignedHosts(own?.data).includes(name)
  // A subnet without a segment on a routed network is served by the groups of all its segments.
  for await (const { data } of groups.by(ctx, 'host', name)) if (data.networkId === networkId) return true
  return false
}
