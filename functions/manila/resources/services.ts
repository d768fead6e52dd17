import * as v from 'valibot'
import { text } from '../../../contract/values.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import { listServices, listZones, type Service, setServiceEnabled } from '../../../core/share/backends/pools.ts'
import { type Fields, only, render, timestamp } from '../fields.ts'
import { byEach } from '../filters.ts'
import { readBody } from '../input.ts'
import { matcher } from '../listing.ts'
import { type Call, type Handler, type Route, renamed, route } from '../route.ts'

const fields: Fields<Service> = {
  id: (service) => service.id,
  binary: (service) => `manila-${service.role}`,
  host: (service) => service.host,
  zone: (service) => service.zone,
  status: (service) => (service.enabled ? 'enabled' : 'disabled'),
  state: (service) => (service.up ? 'up' : 'down'),
  updated_at: (service) => timestamp(service.updatedAt),
}

const filters = byEach(only(fields, 'binary', 'host', 'zone', 'status', 'state'))

async function showServices(call: Call): Promise<object> {
  const services = (await listServices(call.ctx)).filter(matcher(call, { filters }))
  return { services: services.map((service) => render(call, fields, service)) }
}

function switching(enabled: boolean): Handler {
  return async (call) => {
    const { host, binary } = await readBody(call, v.object({ host: text(), binary: text() }))
    if (binary === 'manila-scheduler') {
      throw refusal('invalid', 'The scheduler is part of the API and cannot be switched. Name a manila-share service.')
    }
    if (binary !== 'manila-share') throw notFound('service', binary)
    await setServiceEnabled(call.ctx, host, enabled)
    return { host, binary, disabled: !enabled }
  }
}

async function showZones({ ctx }: Call): Promise<object> {
  const zones = await listZones(ctx)
  return {
    availability_zones: zones.map(({ id, name, createdAt }) => ({
      id,
      name,
      created_at: timestamp(createdAt),
      updated_at: null,
    })),
  }
}

export const serviceRoutes: Route[] = [
  ...renamed(route('GET /services', { admin: true }, showServices)),
  ...renamed(route('PUT /services/enable', { admin: true }, switching(true))),
  ...renamed(route('PUT /services/disable', { admin: true }, switching(false))),
  ...renamed(route('GET /availability-zones', {}, showZones), { path: '/os-availability-zone' }),
]
