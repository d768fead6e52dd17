import type { Key } from '../../platform/store/item.ts'

/** One partition for each network and slot holds that slot's guard, and that lane of every subnet. */
export function slotPartition(networkId: string, slot: number): string {
  return `slot#${networkId}#${slot}`
}

export function guardKey(networkId: string, slot: number): Key {
  return { pk: slotPartition(networkId, slot), sk: 'guard' }
}
