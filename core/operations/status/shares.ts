import pMap from 'p-map'
import type { Context } from '../../platform/context.ts'
import { collect, FAN_OUT } from '../../platform/store/read.ts'
import { userMessages } from '../../share/messages/messages.ts'
import { type Share, shareServers, shares } from '../../share/model.ts'
import type { Concern } from './model.ts'

/** The shares and share servers that are in error. A reason is looked up for the first `explained` shares. */
export async function failedShares(ctx: Context, explained: number): Promise<Concern[]> {
  const [servers, rows] = await Promise.all([
    collect(shareServers.by(ctx, 'failed', 'true')),
    collect(shares.by(ctx, 'failed', 'true')),
  ])
  const ofShare = async ({ data: share }: (typeof rows)[number], n: number): Promise<Concern> => {
    const message = (n < explained && (await reasonFor(ctx, share))) || `Its status is ${share.status}.`
    return { kind: 'share', id: share.id, name: share.name || share.id, message, since: share.updatedAt }
  }
  return [
    ...servers.map(({ data: { id, failure, status, updatedAt: since } }): Concern => {
      return { kind: 'share_server', id, name: id, message: failure?.reason ?? `Its status is ${status}.`, since }
    }),
    ...(await pMap(rows, ofShare, { concurrency: FAN_OUT })),
  ]
}

async function reasonFor(ctx: Context, { id }: Share): Promise<string | undefined> {
  const messages = (await collect(userMessages.by(ctx, 'resource', id))).map(({ data }) => data)
  return messages.sort((a, b) => b.createdAt - a.createdAt)[0]?.text
}
