import type { Context } from '../../platform/context.ts'
import { networkError } from '../errors.ts'
import type { SegmentType } from '../model.ts'
import { networkSettings } from '../settings.ts'
import type { Topology } from './topology.ts'

export const LEAST_MTU = { 4: 68, 6: 1280 } as const

/** The bytes that each kind of segment adds to a packet, over IPv4. */
const OVERHEAD: Readonly<Record<SegmentType, number>> = { flat: 0, vlan: 0, vxlan: 50, gre: 42, geneve: 58 }

/** The MTU that was asked for if every segment can carry it, or else the largest that they all can. */
export async function chooseMtu(
  ctx: Context,
  { segments, subnets }: Pick<Topology, 'segments' | 'subnets'>,
  requested: number | undefined,
): Promise<number> {
  const { physical_mtu } = await networkSettings.read(ctx)
  const most = physical_mtu - Math.max(0, ...segments.map(({ type }) => OVERHEAD[type]))
  const least = LEAST_MTU[subnets.some(({ family }) => family === 6) ? 6 : 4]
  if (!requested) return most
  if (requested >= least && requested <= most) return requested
  throw networkError('invalid_mtu', `An MTU of ${requested} does not suit this network. Use ${least} to ${most}.`)
}
