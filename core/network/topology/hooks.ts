import type { Context } from '../../platform/context.ts'
import { Hook } from '../../platform/hooks.ts'

/** Work that follows a change of a network's subnets or segments, or its deletion. It runs in a task, and may be repeated. */
export const topologyFollowers = new Hook<(ctx: Context, networkId: string) => Promise<void>>()

export async function followTopology(ctx: Context, networkId: string): Promise<void> {
  for (const follow of topologyFollowers.all(ctx)) await follow(ctx, networkId)
}
