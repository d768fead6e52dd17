import ipaddr from 'ipaddr.js'
import { addressToken } from '../render/tokens.ts'

/** An id that is about to become part of a path or a name. */
export function idToken(id: string): string {
  if (!/^\w[\w-]{0,63}$/.test(id)) throw new Error(`${JSON.stringify(id)} is not an id.`)
  return id
}

export function isV6(address: string): boolean {
  return address.includes(':')
}

/** The canonical form of an address or a block, so that Berth's and the kernel's can be compared. */
export function canonical(address: string): string {
  const [host = '', ...length] = addressToken(address).split('/')
  return [ipaddr.parse(host).toString(), ...length].join('/')
}

export function prefixLength(cidr: string): number {
  return ipaddr.parseCIDR(cidr)[1]
}

/** An address as an interface has it: with the prefix length of its subnet. */
export function onSubnet(address: string, cidr: string): string {
  return canonical(`${address}/${prefixLength(cidr)}`)
}

/** The first address of a block. */
export function baseOf(cidr: string): string {
  return (isV6(cidr) ? ipaddr.IPv6 : ipaddr.IPv4).networkAddressFromCIDR(addressToken(cidr)).toString()
}

/** The block that an interface's address lies in. */
export function blockOf(address: string): string {
  return `${baseOf(address)}/${prefixLength(address)}`
}

export function inBlock(address: string, cidr: string): boolean {
  return isV6(address) === isV6(cidr) && ipaddr.parse(address).match(ipaddr.parseCIDR(cidr))
}

export function everywhere(address: string): string {
  return isV6(address) ? '::/0' : '0.0.0.0/0'
}

/** A MAC made of a first octet and ten hex digits. */
export function macOf(first: string, digits: string): string {
  return first + digits.slice(0, 10).replace(/../g, ':$&')
}
