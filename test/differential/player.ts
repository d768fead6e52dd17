import type { Side } from './sides.ts'
import type { Step } from './steps.ts'

/** An answer, with all that a server may choose for itself taken out. */
export interface Outcome {
  status: number
  error?: string
  body?: unknown
}

/** Times and revisions; what only one side has; and the MACs, which show in SLAAC addresses. */
const IGNORED = new Set([
  'created_at',
  'updated_at',
  'revision_number',
  'security_groups',
  'binding:vif_details',
  'resting_ips',
  'status_reason',
  'mac_address',
])

/** The name that a port without one has for an address. */
const automaticName = (name: string) => (/-10\d$|fe00-\d+$/.test(name) ? name : 'host-automatic')

/** Plays steps on one side, and keeps that side's id for each name. */
export function player(side: Side) {
  const ids = new Map<string, string>()
  const withIds = (text: string) => text.replace(/<\w+>/g, (name) => ids.get(name) ?? name)

  function comparable(value: unknown, key = ''): unknown {
    if (typeof value === 'string') {
      if (key === 'ip_address' && !/[.:]10\d$|fe00:\d+$/.test(value)) return 'automatic'
      if (key === 'hostname' || key === 'fqdn') return value.replace(/^host-[\da-f-]+/, automaticName)
      return [...ids].find(([, id]) => id === value)?.[0] ?? (key === 'id' ? 'unnamed' : value)
    }
    if (typeof value === 'bigint') return String(value)
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) {
      return value.map((item) => comparable(item)).sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)))
    }
    const isPort = 'ip_allocation' in value
    const own = isPort ? 'segment_id' : value['provider:network_type'] === 'vxlan' && 'provider:segmentation_id'
    // Of a network, only a Neutron with routers says this.
    const routers = 'router:external' in value && 'is_default'
    const kept = Object.entries(value).filter(([name]) => !IGNORED.has(name) && name !== own && name !== routers)
    return Object.fromEntries(kept.sort().map(([name, item]) => [name, comparable(item, name)]))
  }

  return async ({ method, path, body, creates, asMember = false }: Step): Promise<Outcome> => {
    const answer = await side.send(method, withIds(path), body && JSON.parse(withIds(JSON.stringify(body))), asMember)
    const [content] = Object.values(answer.body ?? {})
    if (answer.status >= 400) return { status: answer.status, error: content.type }
    if (creates) ids.set(creates, [content].flat()[0].id)
    // Neutron adds a subnet's routes to other segments just after it has answered.
    if (method === 'POST') delete content.host_routes
    return { status: answer.status, body: comparable(content ?? null) }
  }
}
