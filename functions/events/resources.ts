import { LRUCache } from 'lru-cache'
import { timestamp } from '../../contract/events/event.ts'
import type { AnyFields } from '../../contract/neutron/fields.ts'
import { FIELDS, snakeCase, storedFields } from '../../contract/neutron/stored.ts'
import { isObject } from '../../contract/neutron/values.ts'
import type { Resource } from '../../core/platform/store/resource.ts'

type Fields = Record<string, unknown>

/** The kinds whose events have Neutron's names for their fields. Every other field is just put in snake case. */
const NEUTRON_KINDS = [
  'network',
  'segment',
  'subnet',
  'port',
  'security_group_rule',
  'address_scope',
  'rbac_policy',
] as const

const DECLARED = new Map<string, Map<string, Pick<AnyFields[string], 'show'> & { name: string }>>(
  NEUTRON_KINDS.map((kind) => [kind, new Map(storedFields(FIELDS[kind]).map((field) => [field.stored, field]))]),
)
// The API shows this one only where it is off. Events always have it, as `dhcp`.
DECLARED.get('segment')?.delete('dhcp')
// Likewise, they have `drained` where it is false too.
for (const kind of ['segment', 'subnet']) DECLARED.get(kind)?.delete('drained')

/** Objects whose keys are Berth's, as are those of every object in a list. In any other, keys are users' text. */
const STRUCTURES = new Set(['change', 'link', 'plug', 'target', 'vpn'])

/** The field in which a plug-in keeps data of any shape. */
const OPAQUE = 'value'

const plainNames = new LRUCache<string, string>({ max: 1000, memoMethod: snakeCase })

/** A resource as an event shows it. */
export function renderResource(kind: string, resource: Resource): Fields {
  const fields = Object.keys(resource).filter((field) => field !== 'revision' && field !== 'retiring')
  return Object.assign(renamed(kind, resource, fields), { revision_number: resource.revision })
}

function renamed(context: string, object: object, fields = Object.keys(object)): Fields {
  const declared = DECLARED.get(context)
  const shown: Fields = {}
  for (const field of fields) {
    const { name, show } = declared?.get(field) ?? { name: plainNames.memo(field) }
    shown[name] = show ? show(object as never) : rendered(name, object[field as never])
  }
  return shown
}

function rendered(name: string, value: unknown): unknown {
  if (name === OPAQUE) return value
  if (typeof value === 'number' && name.endsWith('_at')) return timestamp(value)
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? renamed(name, item) : item))
  return isObject(value) && STRUCTURES.has(name) ? renamed(name, value) : value
}
