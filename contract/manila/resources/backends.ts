import * as v from 'valibot'
import type { Pool, Service, Zone } from '../../../core/share/view.ts'
import { text } from '../../values.ts'
import * as f from '../fields.ts'
import { byEach } from '../filters.ts'
import { type ManilaRoutes, queryOf, showsAll } from '../route.ts'

// What the back ends offer: their services, zones and pools.

const serviceFields: f.Fields<Service> = {
  id: f.number((service) => service.id),
  binary: f.text((service) => `manila-${service.role}`),
  host: f.text((service) => service.host),
  zone: f.text((service) => service.zone),
  status: f.text((service) => (service.enabled ? 'enabled' : 'disabled')),
  state: f.text((service) => (service.up ? 'up' : 'down')),
  updated_at: f.time((service) => service.updatedAt),
}

const zoneFields: f.Fields<Zone> = {
  id: f.text((zone) => zone.id),
  name: f.text((zone) => zone.name),
  created_at: f.createdAt(),
  updated_at: f.alwaysNull(),
}

const poolFields: f.Fields<Pool> = {
  name: f.text((pool) => pool.name),
  host: f.text((pool) => pool.host),
  backend: f.text((pool) => pool.backend),
  pool: f.text((pool) => pool.pool),
  capabilities: f.typed(v.record(v.string(), v.unknown()))((pool) => pool.capabilities),
}

export const serviceFilters = byEach(f.only(serviceFields, 'binary', 'host', 'zone', 'status', 'state'))

const services = { query: queryOf(...Object.keys(serviceFilters)), ...showsAll('services', serviceFields) }
const service = v.object({ host: text(), binary: text() })
const switches = { takes: service, answer: v.object({ ...service.entries, disabled: v.boolean() }), admin: true }
const zones = showsAll('availability_zones', zoneFields)
const pools = { summary: 'List pools', query: queryOf('host', 'backend', 'pool', 'share_type'), admin: true }

export const backendRoutes = {
  'GET /services': { summary: 'List the scheduler and the back ends', admin: true, renamed: true, ...services },
  'PUT /services/enable': { summary: 'Let a back end take new shares', renamed: true, ...switches },
  'PUT /services/disable': { summary: 'Keep new shares off a back end', renamed: true, ...switches },
  'GET /availability-zones': { summary: 'List availability zones', renamed: '/os-availability-zone', ...zones },
  'GET /scheduler-stats/pools': { ...pools, ...showsAll('pools', f.without(poolFields, 'capabilities')) },
  'GET /scheduler-stats/pools/detail': { ...pools, ...showsAll('pools', poolFields, 'SharePool') },
  // Microversions took the place of extensions, but clients still offer to list them.
  'GET /extensions': { summary: 'List extensions, of which there are none', ...showsAll('extensions', {}) },
} satisfies ManilaRoutes
