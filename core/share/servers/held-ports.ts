import type { Port } from '../../network/model.ts'
import type { PortHolderType } from '../../network/ports/held.ts'
import { SERVER_PORT_OWNER } from '../backends/helpers/helper.ts'
import { FORWARDER_OWNER, forwarderPortsOf, serviceNetworks } from '../backends/helpers/service-network.ts'
import { type Allocation, shareServers } from '../model.ts'

export const serverPorts: PortHolderType = {
  deviceOwner: SERVER_PORT_OWNER,
  async find(ctx, { id, deviceId }) {
    const server = deviceId ? await shareServers.get(ctx, deviceId) : undefined
    const allocation = server?.data.allocations.find(({ portId, outside }) => portId === id && !outside)
    if (!allocation) return undefined
    const remedy = 'Delete the share server, and the port goes with it.'
    return { name: `share server ${deviceId}`, remedy, needs: ({ address }) => address === allocation.address }
  },
}

export const forwarderPorts: PortHolderType = {
  deviceOwner: FORWARDER_OWNER,
  async find(ctx, { id, deviceId }) {
    const service = deviceId ? (await serviceNetworks.get(ctx, deviceId))?.data : undefined
    const end = service && !service.closing && forwarderPortsOf(service).find(({ portId }) => portId === id)
    if (!end) return undefined
    return {
      name: `the service network of share server ${service.users[0]?.split('/')[0]}`,
      remedy: 'The port goes with the last share server on that network.',
      needs: ({ subnetId }) => subnetId === end.subnetId,
    }
  },
}

/** Whether a port is still the one that a server's allocation describes. */
export function isAllocatedPort(port: Port | undefined, serverId: string, { address }: Allocation): boolean {
  const marked = port?.deviceOwner === SERVER_PORT_OWNER && port.deviceId === serverId
  return marked && port.fixedIps.some((fixedIp) => fixedIp.address === address)
}
