import type { VNode } from 'preact'
import { ApiError } from '../../../../client/errors.ts'
import type { Port, Subnet } from '../../../../client/networks.ts'
import { formatAddress, parseAddress } from '../../../../core/ip/address.ts'
import { eui64 } from '../../../../core/ip/mac.ts'
import { holds, hostRange, prefix, prefixAround } from '../../../../core/ip/prefix.ts'
import { contains } from '../../../../core/ip/range.ts'
import { type Api, useApi } from '../api.ts'
import { labelOf } from '../format.ts'
import { type Fields, useLoad } from '../load.ts'
import { Ask, Field, Tick } from './dialog.tsx'
import { Text } from './text.tsx'

export function isSelfAddressed({ ipv6_address_mode, ipv6_ra_mode }: Subnet): boolean {
  return ['slaac', 'dhcpv6-stateless'].includes(ipv6_address_mode ?? ipv6_ra_mode ?? '')
}

/** Why an address cannot be reserved. The API would give a port the gateway's, since a router's port has it. */
export function obstacleTo(text: string, { cidr, gateway_ip: gateway }: Subnet): string | undefined {
  const [address, block] = [parseAddress(text), prefix(cidr)]
  if (!address) return `${text} is not an IP address.`
  if (!holds(block, address)) return `${text} lies outside ${cidr}.`
  if (formatAddress(address) === gateway) return `${text} is the gateway of ${cidr}.`
  if (contains(hostRange(block), address.value)) return undefined
  return `${text} is the ${address.value === block.first ? 'network' : 'broadcast'} address of ${cidr}.`
}

/** A reservation is a port that no device uses. */
export function Reserve({ subnet, address }: { subnet: Subnet; address?: string }): VNode {
  const api = useApi()
  const { id, network_id, cidr } = subnet
  async function reserve(field: Fields, idempotencyKey: string): Promise<string> {
    const wanted = field('address').trim() || undefined
    const obstacle = wanted && obstacleTo(wanted, subnet)
    if (obstacle) throw new Error(`Address: ${obstacle}`)
    const labels = { name: field('name'), description: field('description') }
    const port = await api.ports
      .create({ ...labels, network_id, fixed_ips: [{ subnet_id: id, ip_address: wanted }] }, { idempotencyKey })
      .catch(async (error: Error) => Promise.reject((wanted && (await heldError(api, error, subnet, wanted))) || error))
    return `Reserved ${port.fixed_ips.map((ip) => ip.ip_address).join(' and ')}.`
  }
  return (
    <Ask
      label={address ? 'Reserve it' : 'Reserve an address'}
      look={address ? 'small' : 'primary'}
      title={`Reserve an address in ${cidr}`}
      verb="Reserve"
      names={{ [id]: cidr, [network_id]: `of ${cidr}` }}
      act={reserve}
    >
      <Field label="Address" name="address" code value={address} hint="Any free one" />
      <Field label="Name" name="name" />
      <Field label="Description" name="description" />
      <AlsoTakes subnet={subnet} />
    </Ask>
  )
}

async function heldError(api: Api, error: Error, subnet: Subnet, address: string): Promise<Error | undefined> {
  if (!(error instanceof ApiError) || error.code !== 'IpAddressAlreadyAllocated') return undefined
  const [holder] = await api.ports
    .list({ network_id: subnet.network_id, fixed_ips: `ip_address=${address}` })
    .catch(() => [])
  return new Error(
    `Address: ${address} in ${subnet.cidr} is held by ${holder ? `the port ${labelOf(holder)}` : 'another port'}.`,
  )
}

function AlsoTakes({ subnet: { network_id, segment_id } }: { subnet: Subnet }): VNode | null {
  const fields = ['cidr', 'segment_id', 'ipv6_address_mode', 'ipv6_ra_mode']
  const { data = [] } = useLoad((api) => api.subnets.list({ network_id, ip_version: 6, fields }), [network_id])
  const blocks = data.filter((each) => each.segment_id === segment_id && isSelfAddressed(each)).map(({ cidr }) => cidr)
  if (blocks.length === 0) return null
  return (
    <p class="caution">
      Like every port here, it also gets a SLAAC address in {blocks.join(' and ')}. That is released with it.
    </p>
  )
}

/** Whether the address is made from the port's MAC, and so goes only with the port. */
function followsMac(text: string, { mac_address: mac }: Port): boolean {
  const address = parseAddress(text)
  return address?.family === 6 && eui64(prefixAround(address, 64), mac).value === address.value
}

interface ReleaseProps {
  port: Port
  address: string
  onDeleted?(): void
}

/** Takes one address from a port, and deletes a port that is no use without it. It is refused if the port has changed. */
export function ReleaseButton({ port, address, onDeleted }: ReleaseProps): VNode | null {
  const api = useApi()
  if (!api.mayWrite) return null
  const others = port.fixed_ips.filter((ip) => ip.ip_address !== address)
  const listed = others.map((ip) => ip.ip_address).join(', ')
  const isSlaac = followsMac(address, port)
  const goesWhole = isSlaac || others.every((ip) => !port.device_id && followsMac(ip.ip_address, port))
  async function release(field: Fields): Promise<string> {
    const unchanged = { revision: port.revision_number }
    if (!goesWhole && field('whole') === '') {
      await api.ports.update(port.id, { fixed_ips: others }, unchanged)
      return `Released ${address}.`
    }
    await api.ports.delete(port.id, unchanged)
    onDeleted?.()
    return `Released ${port.fixed_ips.map((ip) => ip.ip_address).join(' and ')}.`
  }
  return (
    <Ask look="small" of={address} title={`Release ${address}?`} verb="Release" danger act={release}>
      <p>
        {isSlaac && 'This address is made from the MAC, and goes only with its port. '}
        The port <Text>{labelOf(port)}</Text>{' '}
        {goesWhole ? `is deleted${listed && `, which also releases ${listed}`}.` : `also has ${listed}.`}
      </p>
      {!goesWhole && <Tick name="whole">Delete the port, and release all of them</Tick>}
      <InUse port={port} />
    </Ask>
  )
}

export function InUse({ port }: { port: Port }): VNode | null {
  if (!port.device_id && !port.device_owner) return null
  return (
    <p class="caution">
      It is in use by <Text>{`${port.device_owner} ${port.device_id}`.trim()}</Text>, which may lose its connection.
    </p>
  )
}
