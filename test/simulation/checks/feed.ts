import type { BerthEvent } from '../../../contract/events/event.ts'
import type { Report } from '../history.ts'
import type { Step, Timeline } from '../timeline.ts'

/** A client that followed the feed has heard of every change, under one id each, and of nothing that did not happen. */
export function checkFeed(timeline: Timeline, events: readonly BerthEvent[], report: Report) {
  // A DHCP server's port may come back under its old id, and so be created twice.
  const happened = new Map<string, number>()
  for (const event of timeline.commits.flat().flatMap((step) => eventOf(step) ?? [])) {
    happened.set(event, (happened.get(event) ?? 0) + 1)
  }
  const told = new Map<string, Set<string>>()
  for (const { id, type, resource_id, revision } of events) {
    const event = `${type} ${resource_id} ${revision}`
    if (/\.(created|updated|deleted)$/.test(type)) told.set(event, (told.get(event) ?? new Set()).add(id))
  }
  for (const event of new Set([...happened.keys(), ...told.keys()])) {
    const [times, ids] = [happened.get(event) ?? 0, told.get(event)?.size ?? 0]
    if (times !== ids) report('feed', `${event} happened ${times} times, and is told of under ${ids} ids`)
  }
}

function eventOf({ before, after }: Step): string | undefined {
  const { kind, id } = after
  if (kind === 'task' || kind.includes('crossing')) return undefined
  const [old, next] = [before, after].map(({ data, stagedBy }) => (stagedBy ? undefined : data))
  if (!old) return next && `${kind}.created ${id} ${next.revision}`
  if (!next) return `${kind}.deleted ${id} ${old.revision + 1}`
  return next.revision > old.revision && !next.retiring ? `${kind}.updated ${id} ${next.revision}` : undefined
}
