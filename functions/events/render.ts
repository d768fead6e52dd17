import { type BerthEvent, renderActor, timestamp } from '../../contract/events/event.ts'
import type { Change } from '../../core/platform/domain.ts'
import { subjectOf } from '../../core/platform/events/changes.ts'
import { CROSSING } from '../../core/platform/events/crossing.ts'
import { HOST_ALERTS } from '../../core/platform/events/host-alerts.ts'
import type { Resource } from '../../core/platform/store/resource.ts'
import { renderResource } from './resources.ts'
import type { MemberView } from './visibility.ts'

/** Leaves room within EventBridge's 256 KB, and within an entry of the feed. */
export const MAX_EVENT_BYTES = 200_000

/** The type of event for each kind of item that is written only to cause one. */
const ANNOUNCED = new Map([
  [CROSSING, 'subnet.threshold_crossed'],
  ...HOST_ALERTS.map((kind): [string, string] => [kind, kind.replace('_', '.')]),
])

/** The kind of a change that stands for an event of the feed, in a webhook's dead letter. */
const RENDERED = 'event'

export function asChange(event: BerthEvent): Change {
  return { id: event.id, kind: RENDERED, after: event as never, actor: actorIn(event), at: Date.parse(event.time) }
}

function actorIn({ actor }: BerthEvent): Change['actor'] {
  return { userId: actor.user_id ?? '', projectId: actor.project_id ?? '', requestId: actor.request_id ?? '' }
}

export function typeOf({ kind, before, after }: Change): string {
  return ANNOUNCED.get(kind) ?? `${kind}.${!before ? 'created' : after ? 'updated' : 'deleted'}`
}

/** Whether a type is one of `wanted`, in which `port.*` stands for all of a port's. */
export function isOfType(type: string, wanted: readonly string[]): boolean {
  return wanted.includes(type) || wanted.includes(type.replace(/\..*/, '.*'))
}

/** The event for a change: in full, or as far as `view` shows it. */
export function renderEvent(change: Change, view: MemberView = (resource) => resource): BerthEvent {
  const { id, kind, before, after, actor, at } = change
  if (kind === RENDERED) return after as never
  const subject: Resource & { projectId?: string | null } = subjectOf(change)
  const type = typeOf(change)
  return {
    id,
    type,
    time: timestamp(at),
    resource_type: type.slice(0, type.indexOf('.')),
    resource_id: subject.id,
    project_id: subject.projectId || null,
    revision: after ? subject.revision : subject.revision + 1,
    actor: renderActor(actor),
    before: before ? renderResource(kind, view(before)) : null,
    after: after ? renderResource(kind, view(after)) : null,
  }
}

/** The event as JSON. One that is too large loses its largest fields, and names them. */
export function serialize(event: BerthEvent): string {
  const whole = JSON.stringify(event)
  if (Buffer.byteLength(whole) <= MAX_EVENT_BYTES) return whole
  const [before, after] = [event.before && { ...event.before }, event.after && { ...event.after }]
  const size = (field: string): number => Buffer.byteLength(JSON.stringify([before?.[field], after?.[field]]))
  const largestFirst = Object.keys({ ...before, ...after }).sort((a, b) => size(b) - size(a))
  const truncated: string[] = []
  let reduced = whole
  for (const field of largestFirst) {
    delete before?.[field]
    delete after?.[field]
    truncated.push(field)
    reduced = JSON.stringify({ ...event, before, after, truncated })
    if (Buffer.byteLength(reduced) <= MAX_EVENT_BYTES) break
  }
  return reduced
}
