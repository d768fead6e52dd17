import type { Catalog } from '../../contract/keystone/tokens.ts'
import { REGION } from '../../contract/keystone/values.ts'
import { type Exchange, publicUrl } from '../http/env.ts'
import { fixedId } from './wire.ts'

const SERVICES = [
  { type: 'identity', name: 'keystone', path: '/identity/v3' },
  { type: 'network', name: 'neutron', path: '/network' },
  { type: 'sharev2', name: 'manilav2', path: '/share/v2' },
  { type: 'shared-file-system', name: 'manila', path: '/share/v2' },
]

export function catalog(c: Exchange): Catalog {
  return SERVICES.map(({ type, name, path }) => ({
    id: fixedId('service', type),
    type,
    name,
    endpoints: ['public', 'internal', 'admin'].map((side) => ({
      id: fixedId('endpoint', type, side),
      interface: side,
      region: REGION,
      region_id: REGION,
      url: publicUrl(c) + path,
    })),
  }))
}
