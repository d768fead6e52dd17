import { reportHost } from '../../core/hosts/reports.ts'
import { prefix } from '../../core/ip/prefix.ts'
import { createNetwork, type NewNetwork } from '../../core/network/networks.ts'
import type { NewSubnet } from '../../core/network/subnets/create.ts'
import { createSubnet } from '../../core/network/subnets/subnets.ts'
import type { Context } from '../../core/platform/context.ts'

/** A network with one subnet, which has no DHCP unless that is asked for. */
export async function plainNetwork(
  ctx: Context,
  cidr: string,
  extra: Partial<NewSubnet> = {},
  fields: NewNetwork = {},
) {
  const { network } = await createNetwork(ctx, fields)
  const subnet = await addSubnet(ctx, network.id, cidr, extra)
  return { networkId: network.id, subnet }
}

export function addSubnet(ctx: Context, networkId: string, cidr: string, extra: Partial<NewSubnet> = {}) {
  return createSubnet(ctx, { networkId, family: prefix(cidr).family, cidr, dhcp: false, ...extra })
}

/** A routed network with a rack for each CIDR. Host `h1` is in `rack1`, and so on. */
export async function routedNetwork(ctx: Context, cidrs: string[]) {
  const racks = cidrs.map((_, n) => `rack${n + 1}`)
  const { network, segments } = await createNetwork(ctx, {
    shared: true,
    segments: racks.map((physicalNetwork) => ({ type: 'vlan', physicalNetwork })),
  })
  const subnets = []
  for (const [n, cidr] of cidrs.entries()) {
    subnets.push(await addSubnet(ctx, network.id, cidr, { segmentId: segments[n]?.id }))
    await reportHost(ctx, `h${n + 1}`, { bridgeMappings: { [`rack${n + 1}`]: 'br-ex' } })
  }
  return { networkId: network.id, segments, subnets }
}

/** The code of the refusal that a call ends in, or 'ok'. A fault is thrown on. */
export function outcome(call: Promise<unknown>): Promise<string> {
  return call.then(
    () => 'ok',
    (error) => (error.name === 'BerthError' ? error.code : Promise.reject(error)),
  )
}
