import { quotaId } from '../../../core/platform/quota/model.ts'
import type { Timeline, Version, Window } from '../timeline.ts'

/** The limits that may have been in force. An old one lingers until the task that applies its change has ended. */
export function limitsDuring(timeline: Timeline, projectId: string, resource: string, window: Window): number[] {
  const applying = timeline
    .lives('task')
    .filter(
      ([, { data }]) => data.type === 'quota.apply' && data.subject === projectId && data.input.includes(resource),
    )
  const lingersUntil = ({ end }: Version) => {
    const ends = applying.filter(([, stored]) => stored.committed === end).map((life) => life[life.length - 1])
    return Math.max(end, ...ends.map((last) => (last.data ? Infinity : last.committed)))
  }
  return timeline
    .life('quota', quotaId(projectId))
    .filter((version) => version.start <= window.end && lingersUntil(version) >= window.start)
    .map(({ data }) => data?.limits[resource] ?? -1)
    .map((limit) => (limit === -1 ? Infinity : limit))
}
