import * as v from 'valibot'
import { type BerthEvent, eventSchema } from '../../contract/events/event.ts'
import { bigCount, cidr, queryBoolean, queryInteger, text } from '../../contract/values.ts'
import { formatPrefix, prefix } from '../../core/ip/prefix.ts'
import type { Inventory } from '../../core/network/allocation/inventory.ts'
import { dhcpSeatsOf } from '../../core/operations/maps/dhcp-servers.ts'
import { type Cell, mapSubnet, networkUsage } from '../../core/operations/maps/subnet-map.ts'
import { recentEvents } from '../../core/platform/events/recent.ts'
import { type Route, route } from './route.ts'

const cellSchema = v.object({
  cidr: v.string(),
  pooled: v.pipe(bigCount, v.description('How many of its addresses lie in the allocation pools.')),
  held: bigCount,
  resting: bigCount,
  port: v.pipe(
    v.optional(v.object({ id: v.string(), name: v.string(), device_owner: v.string() })),
    v.description('The holder, where a cell is one address.'),
  ),
})

const inventorySchema = v.object({
  total: v.pipe(bigCount, v.description('The size of the allocation pools.')),
  held: v.pipe(bigCount, v.description('By ports, in the pools or not.')),
  free: v.pipe(bigCount, v.description('In the pools and not held. It includes the resting ones.')),
  resting: bigCount,
})

const usageSchema = v.object({ subnet_id: v.string(), ip_version: v.picklist([4, 6]), ...inventorySchema.entries })

const mapSchema = v.object({
  cidr: v.pipe(v.string(), v.description('The block that the cells make up.')),
  cells: v.array(cellSchema),
  complete: v.pipe(v.boolean(), v.description('False if a SLAAC subnet has more ports than were read.')),
  inventory: v.pipe(inventorySchema, v.description('Of the whole subnet.')),
})

const seatSchema = v.object({
  port_id: v.string(),
  segment_id: v.pipe(v.nullable(v.string()), v.description('Null on a network that is not routed.')),
  host: v.pipe(v.nullable(v.string()), v.description('Null while the server waits for a host.')),
  alive: v.boolean(),
})

export type SubnetMap = v.InferOutput<typeof mapSchema>
export type SubnetUsage = v.InferOutput<typeof usageSchema>
export type DhcpSeat = v.InferOutput<typeof seatSchema>

function renderInventory({ total, used, free, resting }: Inventory): SubnetMap['inventory'] {
  return { total, held: used, free, resting }
}

function renderCell({ block, pooled, held, resting, port }: Cell): SubnetMap['cells'][number] {
  const holder = port && { id: port.id, name: port.name, device_owner: port.deviceOwner }
  return { cidr: formatPrefix(block), pooled, held, resting, port: holder }
}

/** Overviews, such as the console draws. */
export const mapRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/subnets/:id/map',
      summary: 'Count the held addresses of a subnet, or of a block within it, in up to 256 equal cells',
      query: v.strictObject({
        cidr: v.optional(cidr),
        fit: v.optional(v.pipe(queryBoolean, v.description('Narrow the block while only one cell is in use.'))),
      }),
      response: v.object({ map: mapSchema }),
    },
    async ({ ctx, params, query }) => {
      const map = await mapSubnet(ctx, params.id, {
        window: query.cidr ? prefix(query.cidr) : undefined,
        fit: query.fit,
      })
      const inventory = renderInventory(map.inventory)
      return {
        map: { cidr: formatPrefix(map.window), cells: map.cells.map(renderCell), complete: map.complete, inventory },
      }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/networks/:id/usage',
      summary: 'Count the held and free addresses of each subnet of a network',
      response: v.object({ usage: v.array(usageSchema) }),
    },
    async ({ ctx, params }) => ({
      usage: (await networkUsage(ctx, params.id)).map(([{ id, family }, inventory]) => ({
        subnet_id: id,
        ip_version: family,
        ...renderInventory(inventory),
      })),
    }),
  ),
  route(
    {
      method: 'GET',
      path: '/networks/:id/dhcp-servers',
      summary: "List a network's DHCP servers, each with its segment and its host",
      response: v.object({ dhcp_servers: v.array(seatSchema) }),
    },
    async ({ ctx, params }) => ({
      dhcp_servers: (await dhcpSeatsOf(ctx, params.id)).map(({ portId, segmentId, host, alive }) => ({
        port_id: portId,
        segment_id: segmentId,
        host,
        alive,
      })),
    }),
  ),
  route(
    {
      method: 'GET',
      path: '/events/recent',
      summary: 'List the latest events, newest first',
      query: v.strictObject({ limit: v.optional(queryInteger(1, 500), '100'), project_id: v.optional(text()) }),
      response: v.object({ events: v.array(eventSchema) }),
    },
    async ({ ctx, query }) => ({ events: await recentEvents<BerthEvent>(ctx, query.limit, query.project_id) }),
  ),
]
