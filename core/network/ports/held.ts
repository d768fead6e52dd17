import type { Context } from '../../platform/context.ts'
import { Hook } from '../../platform/hooks.ts'
import { networkError } from '../errors.ts'
import type { FixedIp, Port } from '../model.ts'

// Share servers, VNICs and the like keep their addresses in ports. The holder changes such a port itself, through
// plans.ts. A request made directly to the port or its subnet must not take away anything that the holder needs.

/** One of Berth's own resources, as the holder of a port. */
export interface PortHolder {
  /** As in "share server 1f0c…". */
  readonly name: string
  /** A sentence that says how the port is given up. */
  readonly remedy: string
  needs(fixedIp: FixedIp): boolean
}

/** Finds the holders of the ports that have one device owner. Other ports cost no read. */
export interface PortHolderType {
  readonly deviceOwner: string
  /** Undefined if the holder is gone, or does not name this port. */
  find(ctx: Context, port: Port): Promise<PortHolder | undefined>
}

export const portHolders = new Hook<PortHolderType>()

export async function findPortHolder(ctx: Context, port: Port): Promise<PortHolder | undefined> {
  return portHolders
    .all(ctx)
    .find(({ deviceOwner }) => deviceOwner === port.deviceOwner)
    ?.find(ctx, port)
}

export async function requireUnheld(ctx: Context, port: Port): Promise<void> {
  const holder = await findPortHolder(ctx, port)
  if (holder) throw held(port, holder, 'it cannot be deleted')
}

const IDENTITY = [
  ['deviceOwner', 'device owner'],
  ['deviceId', 'device'],
  ['mac', 'MAC address'],
  ['host', 'host'],
] as const

/** Refuses a change that takes a port, or an address that is needed, from its holder. */
export async function requireHolderKept(ctx: Context, before: Port, after: Port): Promise<void> {
  const changed = IDENTITY.find(([field]) => before[field] !== after[field])
  const lost = before.fixedIps.filter(({ address }) => !after.fixedIps.some((kept) => kept.address === address))
  const holder = changed || lost.length > 0 ? await findPortHolder(ctx, before) : undefined
  if (!holder) return
  if (changed) throw held(before, holder, `its ${changed[1]} cannot be changed`)
  const needed = lost.find((fixedIp) => holder.needs(fixedIp))
  if (needed) throw held(before, holder, `it must keep ${needed.address}`)
}

function held({ id }: Port, { name, remedy }: PortHolder, consequence: string): Error {
  return networkError('port_held', `Port ${id} is held by ${name}, so ${consequence}. ${remedy}`)
}
