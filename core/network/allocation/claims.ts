import { address, addressHex } from '../../ip/address.ts'
import { randomMac } from '../../ip/mac.ts'
import type { BerthError } from '../../platform/errors.ts'
import type { Key } from '../../platform/store/item.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { networkError } from '../errors.ts'

// A claim is an item that can be created only once, and that names the port. It makes a second holder impossible
// whatever else goes wrong, and its key also finds a port by address or by MAC.

export function addressKey(subnetId: string, text: string): Key {
  return { pk: `address#${addressHex(address(text))}`, sk: subnetId }
}

export function macKey(networkId: string, mac: string): Key {
  return { pk: `mac#${mac}`, sk: networkId }
}

export function addressTaken(subnetId: string, text: string): BerthError {
  const message = `IP address ${text} is already allocated in subnet ${subnetId}. Choose another, or leave it to Berth.`
  return networkError('address_taken', message)
}

export function claimAddress(tx: Transaction, subnetId: string, text: string, portId: string): void {
  tx.create(addressKey(subnetId, text), portId, { refusal: () => addressTaken(subnetId, text) })
}

export function releaseAddress(tx: Transaction, subnetId: string, text: string): void {
  tx.discard(addressKey(subnetId, text))
}

/** Claims the MAC that was asked for, or a random one. If that happens to be taken, the plan is retried. */
export function claimMac(tx: Transaction, networkId: string, requested: string | undefined, portId: string): string {
  const chosen = tx.once('macs', () => new Set<string>())
  let mac = requested ?? randomMac(tx.ctx.random)
  while (!requested && chosen.has(mac)) mac = randomMac(tx.ctx.random)
  chosen.add(mac)
  const taken = (): BerthError =>
    networkError('mac_taken', `MAC address ${mac} is in use on network ${networkId}. Choose another.`)
  tx.create(macKey(networkId, mac), portId, { refusal: requested ? taken : undefined })
  return mac
}

export function releaseMac(tx: Transaction, networkId: string, mac: string): void {
  tx.discard(macKey(networkId, mac))
}
