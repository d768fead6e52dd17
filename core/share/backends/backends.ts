import { configRow, type Sections } from '../../platform/config/settings.ts'
import { type Context, perInstance } from '../../platform/context.ts'
import { derivedId } from '../../platform/store/resource.ts'
import { shareError } from '../errors.ts'
import { type Backend, type Helper, type OpenedBackends, readBackends } from './config.ts'

const opened = perInstance(() => new WeakMap<Sections, OpenedBackends>())

/**
 * The back ends of a stored configuration, opened once per process. Before treating a back end as removed, check
 * `unopened`: those are still configured, and may have shares.
 */
export function openBackends(ctx: Context, sections: Sections | undefined): OpenedBackends {
  if (!sections) return { backends: [], unopened: [], faults: [] }
  const known = opened(ctx).get(sections)
  if (known) return known
  const result = readBackends(ctx, sections)
  // The configuration was valid when it was applied, so a plug-in must have been changed or removed since.
  if (result.faults.length > 0) ctx.log.error({ faults: result.faults }, 'some share back ends cannot be opened')
  opened(ctx).set(sections, result)
  return result
}

/** The back ends that could be opened. */
export function backendsIn(ctx: Context, sections: Sections | undefined): readonly Backend[] {
  return openBackends(ctx, sections).backends
}

/** Read afresh: work on shares is rare, and should follow a new configuration at once on every instance. */
export async function currentBackends(ctx: Context): Promise<OpenedBackends> {
  return openBackends(ctx, (await configRow(ctx, { fresh: true }))?.data)
}

export async function listBackends(ctx: Context): Promise<readonly Backend[]> {
  return (await currentBackends(ctx)).backends
}

/** Each helper once, however many back ends name it. */
export function helpersOf(backends: readonly Backend[]): Helper[] {
  return [...new Set(backends.flatMap(({ helper, adminHelper }) => [helper ?? [], adminHelper ?? []].flat()))]
}

export async function requireBackend(ctx: Context, name: string): Promise<Backend> {
  const backend = (await listBackends(ctx)).find((each) => each.name === name)
  if (backend) return backend
  throw shareError('driver_failed', `Back end ${name} cannot be opened. An admin must restore its driver or helper.`)
}

/** `host@backend`. */
export function serviceName({ host, name }: Pick<Backend, 'host' | 'name'>): string {
  return `${host}@${name}`
}

/** The id under which a back end's shares, servers and gigabytes are counted. */
export function usageId({ name }: Pick<Backend, 'name'>): string {
  return `backend:${name}`
}

/** A single_svm back end has no share server. Its host knows its exports under this id. */
export function soleServerId(backendName: string): string {
  return derivedId('single_svm', backendName)
}
