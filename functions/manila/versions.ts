import { type Microversion, NEWEST, OLDEST, VERSION_HEADER, within } from '../../contract/manila/microversions.ts'
import { type Exchange, publicUrl } from '../http/env.ts'
import { Fault } from './faults.ts'

export const rootUrl = (c: Exchange): string => `${publicUrl(c)}/share`

export function announce(c: Exchange, version: string): void {
  c.header(VERSION_HEADER, version)
  c.header('Vary', VERSION_HEADER)
}

/** The microversion that a request's header asks for. The answer's header repeats it. */
export function agreeOnVersion(c: Exchange): Microversion {
  const version = (c.req.header(VERSION_HEADER) ?? OLDEST) as Microversion
  const range = `Ask for one from ${OLDEST} to ${NEWEST}.`
  if (!/^[1-9]\d*\.(0|[1-9]\d*)$/.test(version)) {
    throw new Fault(400, `${VERSION_HEADER} must be MAJOR.MINOR, not ${JSON.stringify(version)}. ${range}`)
  }
  const served = version.startsWith('2.') && within(version, {})
  if (!served) throw new Fault(406, `Version ${version} is not served. ${range}`)
  announce(c, version)
  return version
}

/** An entry of the versions document. Version 1 is listed, because clients expect it, but not served. */
export function describeVersion(major: 'v1' | 'v2', rootUrl: string): object {
  const current = major === 'v2'
  return {
    id: `${major}.0`,
    status: current ? 'CURRENT' : 'DEPRECATED',
    version: current ? NEWEST : '',
    min_version: current ? OLDEST : '',
    updated: '2015-08-27T11:33:21Z',
    links: [{ rel: 'self', href: `${rootUrl}/${major}/` }],
    'media-types': [{ base: 'application/json', type: 'application/vnd.openstack.share+json;version=1' }],
  }
}
