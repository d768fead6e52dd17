import { isDeepStrictEqual } from 'node:util'
import type { ServerEvent } from '../../openstack/nova.ts'
import type { Port } from '../network/model.ts'
import { bindingOn, bindingsOf } from '../network/ports/bindings/binding.ts'
import type { Change } from '../platform/domain.ts'

/** Nova refuses a whole request if one server's id is not a UUID, and a member can set any device id. */
const SERVER_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

/** What Nova keeps of a port, besides its status. */
const CACHED = [
  'deviceId',
  'deviceOwner',
  'mac',
  'fixedIps',
  'host',
  'boundSegmentId',
  'vifType',
  'vnicType',
  'profile',
] as const satisfies readonly (keyof Port)[]

/** What Nova must hear of one change of a port, in order. */
export function eventsOf({ before, after }: Pick<Change<Port>, 'before' | 'after'>): ServerEvent[] {
  const port = after ?? before
  if (!port?.deviceOwner.startsWith('compute:') || !SERVER_ID.test(port.deviceId)) return []
  const event = (name: ServerEvent['name']): ServerEvent[] => [{ name, serverId: port.deviceId, portId: port.id }]
  if (!after) return event('network-vif-deleted')
  const changed = before && CACHED.some((field) => !isDeepStrictEqual(before[field], after[field]))
  return [
    ...(changed ? event('network-changed') : []),
    ...(before?.plugged && !after.plugged ? event('network-vif-unplugged') : []),
    ...(wasPlugged(before, after) ? event('network-vif-plugged') : []),
  ]
}

/** Nova waits for a migration's target to plug the port, and may wait again when that binding is activated. */
function wasPlugged(before: Port | undefined, after: Port): boolean {
  if (after.plugged && after.host !== before?.host) return true
  return bindingsOf(after).some(({ host, plugged }) => plugged && !(before && bindingOn(before, host)?.plugged))
}
