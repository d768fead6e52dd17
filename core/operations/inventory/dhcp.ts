import { type Assignment, emptyGroup, groupId, groups, saveGroup } from '../../dhcp/model.ts'
import { scopesOf } from '../../dhcp/scopes.ts'
import { dhcpSettings } from '../../hosts/settings.ts'
import { ports } from '../../network/model.ts'
import { segmentOfAddresses } from '../../network/ports/eligibility.ts'
import { networkChangedTask } from '../../network/ports/follow-up.ts'
import { getSegment } from '../../network/segments/segments.ts'
import { changeTopology } from '../../network/topology/change.ts'
import { requireVisible, type Topology } from '../../network/topology/topology.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { collect } from '../../platform/store/read.ts'

/**
 * Ends the import of a segment. It was created with DHCP off, so that no new server could draw an address that a port
 * still to come holds. Now DHCP is turned on and, in the same transaction, the imported DHCP ports become its servers'
 * ports: clients go on renewing at the addresses that they know. A segment that anyone has changed since is left alone.
 */
export async function openToDhcp(ctx: Context, segmentId: string): Promise<void> {
  requireRole(ctx, 'admin', 'Importing')
  const { networkId } = await getSegment(ctx, segmentId)
  await changeTopology(ctx, networkId, async (edit, visible) => {
    const topology = requireVisible(ctx, networkId, visible)
    const closed = topology.segments.find(({ id }) => id === segmentId)
    if (!closed || closed.dhcp || closed.revision > 1) return
    const opened = edit.segments.update({ ...closed, dhcp: true })
    edit.followUp(networkChangedTask, networkId)
    const [scope] = scopesOf({ ...topology, segments: [opened] })
    if (!scope || (await groups.get(ctx, groupId(networkId, scope.segmentId)))) return
    const seats = await assignmentsFor(ctx, topology, scope.segmentId)
    if (seats.length > 0) saveGroup(edit.tx, undefined, { ...emptyGroup(ctx, networkId, scope.segmentId), seats })
  })
}

/** No more than are wanted, since the scheduler deletes the port of a spare assignment. The others stay as plain ports. */
async function assignmentsFor(ctx: Context, topology: Topology, segmentId: string | null): Promise<Assignment[]> {
  const rows = await collect(ports.by(ctx, 'dhcp', topology.network.id))
  const here = rows
    .map((row) => row.data)
    .filter(({ fixedIps }) => fixedIps.length > 0 && segmentOfAddresses(topology, fixedIps) === segmentId)
  return here
    .filter(({ host }, n) => here.findIndex((other) => other.host === host) === n)
    .slice(0, (await dhcpSettings.read(ctx)).agents_per_segment)
    .map(({ id, host }) => ({ portId: id, host: host || null }))
}
