import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { bigCount, cidr, described, optionalText, queryBoolean } from '../values.ts'

const holder = v.object({ id: v.string(), name: v.string(), device_owner: v.string() })

const CellSchema = v.object({
  cidr: v.string(),
  pooled: described(bigCount, 'How many of its addresses lie in the allocation pools.'),
  held: bigCount,
  resting: bigCount,
  port: described(v.optional(holder), 'The holder, where a cell is one address.'),
})

const InventorySchema = v.object({
  total: described(bigCount, 'The size of the allocation pools.'),
  held: described(bigCount, 'By ports, in the pools or not.'),
  free: described(bigCount, 'In the pools and not held. It includes the resting ones.'),
  resting: bigCount,
})

const UsageSchema = v.object({ subnet_id: v.string(), ip_version: v.picklist([4, 6]), ...InventorySchema.entries })

const MapSchema = v.object({
  cidr: described(v.string(), 'The block that the cells make up.'),
  cells: v.array(CellSchema),
  complete: described(v.boolean(), 'False if a SLAAC subnet has more ports than were read.'),
  inventory: described(InventorySchema, 'Of the whole subnet.'),
})

const DhcpAssignmentSchema = v.object({
  port_id: v.string(),
  segment_id: described(optionalText, 'Null on a network that is not routed.'),
  host: described(optionalText, 'Null while the server waits for a host.'),
  alive: v.boolean(),
})

export type SubnetMap = v.InferOutput<typeof MapSchema>
export type SubnetUsage = v.InferOutput<typeof UsageSchema>
export type DhcpAssignment = v.InferOutput<typeof DhcpAssignmentSchema>

/** Overviews, such as the console draws. */
export const mapRoutes = {
  'GET /subnets/:id/map': {
    summary: 'Count the held addresses of a subnet, or of a block within it, in up to 256 equal cells',
    query: v.strictObject({
      cidr: v.optional(cidr),
      fit: v.optional(described(queryBoolean, 'Narrow the block while only one cell is in use.')),
    }),
    answer: v.object({ map: MapSchema }),
  },
  'GET /networks/:id/usage': {
    summary: 'Count the held and free addresses of each subnet of a network',
    answer: v.object({ usage: v.array(UsageSchema) }),
  },
  'GET /networks/:id/port-count': { summary: "Count a network's ports", answer: v.object({ ports: v.number() }) },
  'GET /networks/:id/dhcp-servers': {
    summary: "List a network's DHCP servers, each with its segment and its host",
    answer: v.object({ dhcp_servers: v.array(DhcpAssignmentSchema) }),
  },
} satisfies Routes
