import { problemsOf } from '../../hosts/health.ts'
import { hostId } from '../../hosts/model.ts'
import type { Context } from '../../platform/context.ts'
import { eventSettings } from '../../platform/events/settings.ts'
import { groupBy } from '../../platform/group-by.ts'
import { serviceName } from '../../share/backends/backends.ts'
import { supplies } from './fill.ts'
import type { Concern } from './model.ts'
import { failedShares } from './shares.ts'
import { type Survey, type SurveyedHost, survey } from './survey.ts'

/** Of each kind. The others are only counted. */
const MOST_SHOWN = 50

/** The sweeper or the stream has stopped if it is this far behind. */
const BEHIND_MS = 300_000

export interface Status extends Pick<Survey, 'hosts' | 'unmeasured'> {
  readonly concerns: readonly Concern[]
  /** How many more there are of a kind. */
  readonly omitted: Readonly<Record<string, number>>
}

export async function readStatus(ctx: Context): Promise<Status> {
  const found = await survey(ctx)
  const unwell = found.hosts.filter(({ state }) => state === 'silent' || state === 'failing')
  const all = [
    ...backgroundConcerns(ctx, found),
    ...(await Promise.all(unwell.map((host, n) => hostConcern(ctx, host, n < MOST_SHOWN)))),
    ...found.backends.flatMap(({ backend, fault }): Concern[] => {
      const name = serviceName(backend)
      return fault ? [{ kind: 'share_service', id: name, name, message: fault, since: null }] : []
    }),
    ...(await fillConcerns(ctx, found)),
    ...(await failedShares(ctx, MOST_SHOWN)),
    ...taskConcerns(found),
    ...found.webhooks.flatMap(({ id, url, enabled, progress }): Concern[] => {
      const message = enabled && progress?.lastError
      return message ? [{ kind: 'webhook', id, name: new URL(url).host, message, since: progress.deliveredAt }] : []
    }),
  ]
  const kinds = [...groupBy(all, ({ kind }) => kind)]
  const beyond = kinds.flatMap(([kind, { length }]) => (length > MOST_SHOWN ? [[kind, length - MOST_SHOWN]] : []))
  return {
    concerns: kinds.flatMap(([, some]) => some.slice(0, MOST_SHOWN)),
    omitted: Object.fromEntries(beyond),
    hosts: found.hosts,
    unmeasured: found.unmeasured,
  }
}

function backgroundConcerns(ctx: Context, { pulse }: Survey): Concern[] {
  const now = ctx.clock.now()
  const concern = (id: string, since: number, message: string): Concern[] =>
    now - since > BEHIND_MS ? [{ kind: 'background', id, name: id, message, since }] : []
  if (!pulse) return []
  return [
    ...concern(
      'sweeper',
      pulse.sweptAt,
      'It has not run, so silent hosts go unnoticed and failed work is not retried.',
    ),
    ...concern('stream', now - pulse.lagMs, 'It is behind, so events, leases and rules are late.'),
  ]
}

async function hostConcern(
  ctx: Context,
  { name, state, reportedAt }: SurveyedHost,
  isShown: boolean,
): Promise<Concern> {
  const about = { kind: 'host', id: hostId(name), name } as const
  const [first, ...others] = state === 'failing' && isShown ? await problemsOf(ctx, about.id) : []
  if (!first)
    return { ...about, message: state === 'silent' ? 'Its agent is silent.' : 'It is failing.', since: reportedAt }
  const more = others.length > 0 ? ` (and ${others.length} more)` : ''
  return { ...about, message: `${first.unit}: ${first.reason}${more}`, since: first.beganAt }
}

/** The fullest first. "Nearly full" is the lowest threshold for events. */
async function fillConcerns(ctx: Context, { fills }: Survey): Promise<Concern[]> {
  const least = Math.min(...(await eventSettings.read(ctx)).utilization_thresholds, 100)
  return supplies(fills)
    .filter(({ total }) => total > 0n)
    .map((supply) => ({ ...supply, percent: Number(((supply.total - supply.free) * 100n) / supply.total) }))
    .filter(({ percent }) => percent >= least)
    .sort((a, b) => b.percent - a.percent)
    .map(({ network, segment, family, total, free, percent }): Concern => {
      const message = `${percent}% full: ${free} of ${total} IPv${family} addresses are free.`
      const [of, since] = [network.name || network.id, null]
      if (!segment) return { kind: 'network', id: network.id, name: of, message, since, networkId: network.id }
      const name = `${segment.name || segment.physicalNetwork || segment.id} of ${of}`
      return { kind: 'segment', id: segment.id, name, message, since, networkId: network.id }
    })
}

const TASK_FAULTS = { overdue: 'Nobody has taken it.', stuck: 'It keeps failing.', failed: 'It has failed.' }

function taskConcerns({ tasks }: Survey): Concern[] {
  return tasks.flatMap(({ task, state }): Concern[] => {
    const { id, type, subject, input, lastError = '', createdAt: since } = task
    if (state === 'active') return []
    if (state !== 'dead_letter') {
      return [
        { kind: 'task', id, name: `${type} ${subject}`, message: `${TASK_FAULTS[state]} ${lastError}`.trim(), since },
      ]
    }
    return [{ kind: 'dead_letter', id, name: (input as { consumer: string }).consumer, message: lastError, since }]
  })
}
