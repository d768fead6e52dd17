import { address, BITS, formatAddress } from '../../ip/address.ts'
import { formatPrefix, type Prefix, prefix, prefixAround } from '../../ip/prefix.ts'
import { subtract, union } from '../../ip/range.ts'
import { fabricOf, segments } from '../../network/model.ts'
import { type Context, elevated } from '../../platform/context.ts'
import { isRefusal, refusal } from '../../platform/errors.ts'
import { collect } from '../../platform/store/read.ts'
import { backOff } from '../../platform/store/retry.ts'
import { serviceError } from '../errors.ts'
import type { ServiceNetwork } from '../model.ts'
import { createServiceNetwork } from '../networks/create.ts'
import { networksOf, type ServedNetwork } from '../networks/networks.ts'
import { type NetworkRequest, specFor } from '../networks/request.ts'
import type { Kit, NetworkService } from '../plugin.ts'
import { serviceSettings } from '../settings.ts'

/** Where a project's VPN server listens. */
export const VPN_PRIVATE_PORT = 1194

/** Another request has made, or is making, the project's first network. */
class LostRace extends Error {}

/** A project's networks under `vlan`. The first is made when it is first needed. */
export async function vlanNetworksOf({ context, service, projectId }: Kit): Promise<ServedNetwork[]> {
  const ctx = elevated(context)
  for (let attempt = 1; ; attempt++) {
    const own = await networksOf(ctx, service.name, projectId)
    if (own.length > 0) return own
    try {
      await createVlanNetwork(ctx, service, projectId, {}, { onlyFirst: true })
    } catch (error) {
      if (!(error instanceof LostRace) && !isRefusal(error, 'vlan_in_use')) throw error
      await backOff(ctx, attempt, `another request took the VLAN, or is making the network of project ${projectId}`)
    }
  }
}

/** Each value that the request omits is the lowest free one in the configured range. */
export async function createVlanNetwork(
  ctx: Context,
  service: NetworkService,
  projectId: string,
  request: NetworkRequest,
  { onlyFirst = false } = {},
): Promise<ServedNetwork> {
  const settings = await serviceSettings.read(ctx)
  const { physicalNetwork = settings.physical_network } = request
  const neighbours = await collect(segments.by(ctx, 'fabric', fabricOf({ type: 'vlan', physicalNetwork })))
  return createServiceNetwork(ctx, service, projectId, (others) => {
    const own = others.filter((other) => other.service === service.name && other.projectId === projectId)
    if (onlyFirst && own.length > 0) throw new LostRace()
    const taken = [...neighbours.map(({ data }) => data.segmentationId), ...others.map((other) => other.vlan)]
    const vlan = request.vlan ?? lowest(settings.vlan_range, taken, 'VLAN id', 'vlan_range')
    const { vlan_fixed_range: range4, vlan_fixed_range_v6: range6 } = settings
    const cidr = request.cidr ?? freeBlock(range4, settings.vlan_prefix_length, others, 'vlan_fixed_range')
    const cidrV6 = request.cidrV6 ?? (range6 && freeBlock(range6, 64, others, 'vlan_fixed_range_v6'))
    const { privateAddress, range } = layOut(cidr)
    const name = request.name ?? `vlan${vlan}`
    const spec = specFor({ ...request, name, vlan, cidr, cidrV6, range: request.range ?? range }, settings)
    if (!own.some((other) => other.vpn)) {
      return { ...spec, vpn: endpointFor(request, settings, privateAddress, others) }
    }
    if (request.vpnAddress === undefined && request.vpnPort === undefined) return spec
    throw serviceError('vpn_endpoint_taken', `Project ${projectId} has its VPN endpoint already. Leave this one out.`)
  })
}

/** The first address is the gateway's and the second the VPN server's; the rest are handed out. */
function layOut(cidr: string): { privateAddress: string; range: NetworkRequest['range'] } {
  const { family, first, last, length } = prefix(cidr)
  if (family !== 4 || length > 29) {
    throw refusal(
      'invalid',
      `${cidr} cannot hold a project's gateway, VPN server and instances. Use IPv4, /29 or wider.`,
    )
  }
  const at = (value: bigint): string => formatAddress({ family, value })
  return { privateAddress: at(first + 2n), range: { start: at(first + 3n), end: at(last - 1n) } }
}

function endpointFor(
  { vpnAddress, vpnPort }: NetworkRequest,
  settings: { vpn_address?: string; vpn_first_port: number },
  privateAddress: string,
  others: readonly ServiceNetwork[],
): ServiceNetwork['vpn'] {
  if (vpnPort !== undefined && (vpnPort < 1 || vpnPort > 65535)) {
    throw refusal('invalid', `${vpnPort} is no port for a VPN. Choose one from 1 to 65535.`)
  }
  const shared = vpnAddress ?? settings.vpn_address
  // With no public address to forward from, the endpoint is the server itself.
  if (shared === undefined) return { address: privateAddress, port: vpnPort ?? VPN_PRIVATE_PORT, privateAddress }
  if (address(shared).family !== 4)
    throw refusal('invalid', `${shared} cannot be forwarded by NAT. Use an IPv4 address.`)
  const taken = others.map(({ vpn }) => (vpn?.address === shared ? vpn.port : null))
  const port = vpnPort ?? lowest({ first: settings.vpn_first_port, last: 65535 }, taken, 'VPN port', 'vpn_first_port')
  return { address: shared, port, privateAddress }
}

function lowest(range: { first: number; last: number }, taken: (number | null)[], what: string, key: string): number {
  const used = new Set(taken)
  for (let candidate = range.first; candidate <= range.last; candidate++) if (!used.has(candidate)) return candidate
  throw exhausted(`Every ${what} from ${range.first} to ${range.last} is in use.`, key)
}

function freeBlock(range: Prefix, length: number, others: readonly ServiceNetwork[], key: string): string {
  const { family } = range
  const used = others.flatMap((other) => other.routedCidrs.map(prefix)).filter((block) => block.family === family)
  const size = 1n << BigInt(BITS[family] - length)
  for (const gap of subtract([range], union(used))) {
    const block = prefixAround({ family, value: gap.first + size - 1n }, length)
    if (block.last <= gap.last) return formatPrefix(block)
  }
  throw exhausted(`${formatPrefix(range)} has no free /${length}.`, key)
}

function exhausted(cause: string, key: string): Error {
  return serviceError('no_service_network', `${cause} An admin can change ${key} in [services], or delete a network.`)
}
