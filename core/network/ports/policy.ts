import { owns, requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { DHCP_OWNER, type Network, type Port } from '../model.ts'
import type { AddressRequest } from './address-requests.ts'

/** The fields of a request that not every member may set. */
export interface Privileged {
  readonly host?: string
  readonly profile?: Port['profile']
  readonly mac?: string | null
  readonly deviceId?: string
  readonly deviceOwner?: string
  readonly fixedIps?: readonly AddressRequest[]
  readonly addressPairs?: readonly unknown[]
  readonly dhcpOptions?: readonly unknown[]
}

/** With the other limits, these keep a port well below the size of an item, as its tombstone and its event must be. */
export const MAX_ADDRESS_PAIRS = 256
const MAX_DHCP_OPTIONS = 64

export function requireListLimits({ addressPairs = [], dhcpOptions = [] }: Privileged): void {
  const lists = [
    [addressPairs.length, MAX_ADDRESS_PAIRS, 'allowed address pairs'],
    [dhcpOptions.length, MAX_DHCP_OPTIONS, 'extra DHCP options'],
  ] as const
  for (const [count, most, what] of lists) {
    if (count > most) throw refusal('invalid', `A port may have up to ${most} ${what}, not ${count}.`)
  }
}

/** The owner of a network sees every port on it. */
export function canSeePort(ctx: Context, network: Network, port: Port): boolean {
  return owns(ctx, port) || owns(ctx, network)
}

/** Only admins set a binding. Only the network's owner sets what could capture another port's traffic. */
export function requireMaySet(ctx: Context, network: Network, request: Privileged, current?: Port): void {
  if (request.host !== undefined || request.profile !== undefined) requireRole(ctx, 'admin', "Setting a port's binding")
  if (current && request.mac !== undefined && request.mac !== current.mac) {
    requireRole(ctx, 'admin', "Changing a port's MAC address")
  }
  if (request.deviceOwner === DHCP_OWNER && current?.deviceOwner !== DHCP_OWNER) {
    requireRole(ctx, 'admin', 'Making a DHCP port, which no quota counts,')
  }
  if (current?.deviceOwner === DHCP_OWNER && repurposes(request, current)) {
    requireRole(ctx, 'admin', "Changing a DHCP port's device owner, device or addresses")
  }
  if (owns(ctx, network)) return
  const isNew = (text: string | undefined): boolean =>
    text !== undefined && !current?.fixedIps.some(({ address }) => address === text)
  const reserved = [
    [!current && request.mac !== undefined, 'a MAC address'],
    [request.fixedIps?.some(({ address }) => isNew(address)), 'an IP address'],
    [request.addressPairs?.length, 'allowed address pairs'],
    [
      request.deviceOwner !== current?.deviceOwner && request.deviceOwner?.startsWith('network:'),
      'a network: device owner',
    ],
  ] as const
  const what = reserved.find(([asked]) => asked)?.[1]
  if (what) throw refusal('forbidden', `Choosing ${what} on network ${network.id} is for its owner, or an admin.`)
}

/** Sending back the port's current values does not count as a change. */
function repurposes({ deviceOwner, deviceId, fixedIps }: Privileged, port: Port): boolean {
  const listed = (ips: readonly AddressRequest[]): string => JSON.stringify(ips.map(({ address }) => address).sort())
  return (
    (deviceOwner ?? port.deviceOwner) !== port.deviceOwner ||
    (deviceId ?? port.deviceId) !== port.deviceId ||
    listed(fixedIps ?? port.fixedIps) !== listed(port.fixedIps)
  )
}
