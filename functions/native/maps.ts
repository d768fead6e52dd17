import { mapRoutes, type SubnetMap } from '../../contract/native/maps.ts'
import { formatPrefix, prefix } from '../../core/ip/prefix.ts'
import type { Inventory } from '../../core/network/allocation/inventory.ts'
import { networkDhcpServers } from '../../core/operations/maps/dhcp-servers.ts'
import { type Cell, countPorts, mapSubnet, networkUsage } from '../../core/operations/maps/subnet-map.ts'
import { implement } from '../http/endpoints.ts'

function renderInventory({ total, used, free, resting }: Inventory): SubnetMap['inventory'] {
  return { total, held: used, free, resting }
}

function renderCell({ block, pooled, held, resting, port }: Cell): SubnetMap['cells'][number] {
  const holder = port && { id: port.id, name: port.name, device_owner: port.deviceOwner }
  return { cidr: formatPrefix(block), pooled, held, resting, port: holder }
}

export const mapEndpoints = implement(mapRoutes, {
  'GET /subnets/:id/map': async ({ ctx, params, query }) => {
    const map = await mapSubnet(ctx, params.id, {
      window: query.cidr ? prefix(query.cidr) : undefined,
      fit: query.fit,
    })
    const inventory = renderInventory(map.inventory)
    return {
      map: { cidr: formatPrefix(map.window), cells: map.cells.map(renderCell), complete: map.complete, inventory },
    }
  },
  'GET /networks/:id/usage': async ({ ctx, params }) => ({
    usage: (await networkUsage(ctx, params.id)).map(([{ id, family }, inventory]) => ({
      subnet_id: id,
      ip_version: family,
      ...renderInventory(inventory),
    })),
  }),
  'GET /networks/:id/port-count': async ({ ctx, params }) => ({ ports: await countPorts(ctx, params.id) }),
  'GET /networks/:id/dhcp-servers': async ({ ctx, params }) => ({
    dhcp_servers: (await networkDhcpServers(ctx, params.id)).map(({ portId, segmentId, host, alive }) => ({
      port_id: portId,
      segment_id: segmentId,
      host,
      alive,
    })),
  }),
})
