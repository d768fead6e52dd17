export type Microversion = `2.${number}`

/** Where a route, a field or a filter exists: between two microversions, both included, and perhaps only for admins. */
export interface Limits {
  readonly since?: Microversion
  readonly until?: Microversion
  readonly admin?: boolean
}

export const VERSION_HEADER = 'X-OpenStack-Manila-API-Version'
export const OLDEST: Microversion = '2.0'
export const NEWEST: Microversion = '2.72'

const minor = (version: Microversion): number => Number(version.slice('2.'.length))

export function within(version: Microversion, { since = OLDEST, until = NEWEST }: Omit<Limits, 'admin'>): boolean {
  return minor(since) <= minor(version) && minor(version) <= minor(until)
}

export function describeLimits({ since = OLDEST, until = NEWEST, admin }: Limits): string {
  return `Microversions ${since} to ${until}${admin ? ', for admins' : ''}.`
}
