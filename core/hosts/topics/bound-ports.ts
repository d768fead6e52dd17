import { isDeepStrictEqual } from 'node:util'
import { type Binding, DHCP_OWNER, type Network, type Port, ports, type Segment } from '../../network/model.ts'
import { bindingOn, bindingsOf } from '../../network/ports/bindings/binding.ts'
import { findPortHolder } from '../../network/ports/held.ts'
import { portView } from '../../network/ports/view.ts'
import { findTopologies } from '../../network/topology/topology.ts'
import type { Context } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { untilReadable } from '../../platform/events/reactions.ts'
import type { Row } from '../../platform/store/item.ts'
import { inBatches } from '../../platform/store/read.ts'
import { peersFor } from './peers.ts'
import { hostSignal, networkSignal } from './signals.ts'
import { defineTopic, type Entry, statesOf } from './type.ts'

/** A port with its binding on one host, which may be a migration's source or target. */
export interface BoundPort {
  readonly port: Port
  readonly binding: Binding
  readonly network: Network
  readonly segment: Segment
}

const PER_READ = 100

/** The topic that has a security group's rules. */
export function rulesTopicOf(groupId: string): string {
  return `rules/${groupId}`
}

/** The ports whose taps a host's agent plugs. */
export const boundPortTopic = defineTopic<BoundPort>({
  name: 'ports',
  kinds: [ports.kind],
  async touched(ctx, all) {
    const changes = (all as readonly Change<Port>[]).filter(
      ({ before, after }) => !isDeepStrictEqual(shownOf(before), shownOf(after)),
    )
    await untilReadable(ctx, ports, changes, ['host'])
    return changes.flatMap(statesOf).flatMap((port) => tapsOf(port).map(({ host }) => ({ key: host, id: port.id })))
  },
  async open(ctx, { name }, key) {
    if (key !== name) return undefined
    return {
      async *list(after) {
        for await (const rows of inBatches(ports.by(ctx, 'host', name, { after }), PER_READ)) {
          yield* await entriesOf(ctx, name, rows)
        }
      },
      get: async (ids) => entriesOf(ctx, name, await ports.getMany(ctx, ids)),
      // A port that was refused as ACTIVE is reported again once the host reaches its segment.
      dependsOn: [hostSignal.of(name)],
    }
  },
})

/** A port that was bound with another VIF type belongs to another switch, though its device has the same name. */
function tapsOf(port: Port): Binding[] {
  if (port.deviceOwner === DHCP_OWNER) return []
  return bindingsOf(port).filter(({ vifType, boundSegmentId }) => vifType === 'tap' && boundSegmentId !== null)
}

/** All that a host acts on. */
function shownOf(port: Port | undefined): unknown {
  if (!port || tapsOf(port).length === 0) return undefined
  const { mac, fixedIps, addressPairs, adminStateUp, deviceOwner, portSecurity, securityGroups } = port
  return [tapsOf(port), mac, fixedIps, addressPairs, adminStateUp, deviceOwner, portSecurity, securityGroups]
}

/** VNICs and share servers have ports on the host too, and plug those themselves. */
async function entriesOf(ctx: Context, host: string, rows: readonly Row<Port>[]): Promise<Entry<BoundPort>[]> {
  const bound = rows.map(({ data }) => data).filter((port) => tapsOf(port).some((binding) => binding.host === host))
  const holders = await Promise.all(bound.map((port) => findPortHolder(ctx, port)))
  const unheld = bound.filter((_, n) => !holders[n])
  const topologies = await findTopologies(
    ctx,
    unheld.map(({ networkId }) => networkId),
  )
  return unheld.map((stored) => {
    const entry = { id: stored.id, value: null, dependsOn: [networkSignal.of(stored.networkId)] }
    const topology = topologies.get(stored.networkId)
    const binding = bindingOn(stored, host)
    const segment = topology?.segments.find(({ id }) => id === binding?.boundSegmentId)
    if (!topology || !binding || !segment) return entry
    const value = { port: portView(topology, stored), binding, network: topology.network, segment }
    return { ...entry, value, follows: [...peersFor(segment), ...stored.securityGroups.map(rulesTopicOf)] }
  })
}
