import * as v from 'valibot'
import type { Call } from './request.ts'

const Inventory = v.looseObject({ total: v.number(), reserved: v.number() })
const Inventories = v.object({ resource_provider_generation: v.number(), inventories: v.record(v.string(), Inventory) })
const Aggregates = v.object({ resource_provider_generation: v.number(), aggregates: v.array(v.string()) })

export type Ipv4Inventory = Readonly<Record<'total' | 'reserved', number>>

/** Neutron's name for a segment's provider and aggregate, so that Berth takes over those that Neutron made. */
export function nameFor(segmentId: string): string {
  return `Neutron segment id ${segmentId}`
}

/** The resource providers of segments. A conflict is thrown, and the caller tries again. */
export interface Providers {
  /** Creates the segment's provider if need be, and sets or removes its inventory. */
  put(segmentId: string, inventory: Ipv4Inventory | undefined): Promise<void>
  /** Makes this the provider's one aggregate: Nova takes every aggregate of the provider for the segment's. */
  associate(segmentId: string, aggregate: string): Promise<void>
  delete(segmentId: string): Promise<unknown>
}

export function resourceProviders(placement: Call): Providers {
  return {
    put: (segmentId, inventory) => put(placement, segmentId, inventory),
    associate: (segmentId, aggregate) => associate(placement, segmentId, aggregate),
    delete: (segmentId) => placement('DELETE', `/resource_providers/${segmentId}`, { tolerated: [404] }),
  }
}

async function put(placement: Call, segmentId: string, wanted: Ipv4Inventory | undefined): Promise<void> {
  const path = `/resource_providers/${segmentId}/inventories`
  let found = await placement('GET', path, { tolerated: [404] })
  if (found.status === 404) {
    await placement('POST', '/resource_providers', { body: { uuid: segmentId, name: nameFor(segmentId) } })
    found = await placement('GET', path)
  }
  const current = v.parse(Inventories, found.body)
  const { total, reserved } = current.inventories.IPV4_ADDRESS ?? {}
  if (total === wanted?.total && reserved === wanted?.reserved) return
  const IPV4_ADDRESS = wanted && { ...wanted, min_unit: 1, max_unit: 1, step_size: 1, allocation_ratio: 1 }
  await placement('PUT', path, { body: { ...current, inventories: { ...current.inventories, IPV4_ADDRESS } } })
}

async function associate(placement: Call, segmentId: string, aggregate: string): Promise<void> {
  const path = `/resource_providers/${segmentId}/aggregates`
  const current = v.parse(Aggregates, (await placement('GET', path)).body)
  if (current.aggregates.join() !== aggregate)
    await placement('PUT', path, { body: { ...current, aggregates: [aggregate] } })
}
