import type { InventoryRecord } from '../../../client/inventory.ts'
import { folded } from '../../../core/identity/model.ts'
import { derivedId } from '../../../core/platform/store/resource.ts'
import { knownHeading, SCOPES } from '../sheets/headings.ts'
import type { Space } from '../sheets/rows.ts'

// Each address space is one network. Sections, namespaces and route distinguishers are its scopes: they tell apart
// spaces whose VRFs have one name, or none.

export type Scope = (typeof SCOPES)[number]

export function scopesOf(space: Space): Scope[] {
  return SCOPES.filter((scope) => space[scope])
}

/** As NetBox shows a VRF: `mgmt (65000:1)`. */
function vrfOf({ vrf, rd }: Space): string {
  if (!rd || vrf === rd || vrf.endsWith(`(${rd})`)) return vrf
  return vrf ? `${vrf} (${rd})` : rd
}

export function nameOf(space: Space): string {
  return [space.section, space.namespace, vrfOf(space)].filter(Boolean).join(' / ')
}

/** Typed as "Lab" here and "lab" there, it is still one address space. */
export function keyOf(space: Space): string {
  const { section = '', namespace = '' } = space
  return folded(section || namespace ? JSON.stringify([section, namespace, vrfOf(space)]) : vrfOf(space))
}

export function idOf(space: Space): string {
  return derivedId('imported network', keyOf(space))
}

/** By these a later import knows which space a network was made for. */
export function tagsOf(space: Space): string[] {
  const parts = scopesOf(space).length > 0 ? ([...SCOPES, 'vrf'] as const) : []
  return parts.flatMap((part) => (space[part] ? `${part}:${space[part]}` : []))
}

/** The space with scopes for which an import made this network. Anybody can set tags, so its id must agree. */
export function spaceOf({ id, tags }: InventoryRecord<'network'>): Space | undefined {
  const part = (name: string): string => tags.find((tag) => tag.startsWith(`${name}:`))?.slice(name.length + 1) ?? ''
  const space = { vrf: part('vrf'), section: part('section'), namespace: part('namespace'), rd: part('rd') }
  return scopesOf(space).length > 0 && idOf(space) === id ? space : undefined
}

/** The scopes that the tags of imported subnets and ports name, as `section lab`. */
export function scopesIn(records: readonly { readonly tags: readonly string[] }[]): Set<string> {
  const found = [...new Set(records.flatMap(({ tags }) => tags))].flatMap((tag) => {
    const [, label = '', value = ''] = /^([^:]+):(.+)$/.exec(tag) ?? []
    const scope = SCOPES.find((each) => each === knownHeading(label)?.field)
    return scope && !/^(global|default|noobject|null)$/i.test(value) ? `${scope} ${folded(value)}` : []
  })
  return new Set(found)
}

/** Whether a row that lacks some of the columns for scopes could belong to this space. */
export function mayBeIn(row: Space, space: Space): boolean {
  const isSame = (a = '', b = ''): boolean => folded(a) === folded(b)
  const isVrf = isSame(row.vrf, space.vrf) || (row.vrf !== '' && isSame(row.vrf, space.rd))
  const fits = SCOPES.every((scope) => row[scope] === undefined || isSame(row[scope], space[scope]))
  return isVrf && fits && keyOf(row) !== keyOf(space)
}
