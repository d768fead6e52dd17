// An `auth_url` is Berth's own, or that of an outside Keystone, whose catalog then says where Berth is.

import { endpointIn, identityRoot, type Service } from '../openstack/keystone.ts'
import { ConnectionError } from './errors.ts'

/** Where to find Berth after a login at an outside Keystone. */
export interface CatalogOptions {
  /** Berth's root. With it the catalog is not used. */
  readonly endpoint?: string
  /** `public` unless given. */
  readonly interface?: string
  readonly region?: string
}

/** Something that answers requests. */
export interface Server {
  readonly name: 'Berth' | 'Keystone'
  readonly url: string
}

/** What follows Berth's root in each of its entries in a catalog. */
const SERVICE_PATHS = {
  berth: /\/*$/,
  network: /\/network(\/v2\.0)?\/*$/,
  sharev2: /\/share\/v2(\/[^/]*)?$/,
  'shared-file-system': /\/share(\/v2)?\/*$/,
}

export function rootOf(url: string): string {
  return url.replace(/(\/identity(\/v3)?)?\/*$/, '')
}

export function isBerthToken(token: string): boolean {
  return token.startsWith('berth1.')
}

/** Where a login may be taken, the likelier place first. A URL does not tell whose it is. */
export function loginPlaces(url: string): [server: Server, target: string][] {
  const own: [Server, string] = [{ name: 'Berth', url: rootOf(url) }, '/identity/v3/auth/tokens']
  if (identityRoot(url) === `${rootOf(url)}/identity/v3`) return [own]
  const outside: [Server, string] = [{ name: 'Keystone', url: identityRoot(url) }, '/auth/tokens']
  return /\/v3\/*$/.test(url) ? [outside, own] : [own, outside]
}

export function rootIn(catalog: readonly Service[], options: CatalogOptions): string {
  const { interface: side = 'public', region } = options
  for (const [type, path] of Object.entries(SERVICE_PATHS)) {
    const url = endpointIn(catalog, type, side, region)
    if (url && path.test(url)) return url.replace(path, '')
  }
  throw new ConnectionError(
    `Keystone's catalog has no ${side} endpoint of Berth's${region ? ` in ${region}` : ''}. ` +
      "Add one, log in to a project, or give Berth's address in OS_BERTH_ENDPOINT_OVERRIDE.",
  )
}
