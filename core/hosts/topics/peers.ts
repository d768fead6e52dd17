import { fabricOf, type SegmentType } from '../../network/model.ts'
import type { Context } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { untilReadable } from '../../platform/events/reactions.ts'
import { type Host, hosts } from '../model.ts'
import { defineTopic, type Entry, statesOf } from './type.ts'

/** A query returns about eight hosts for a read unit, and a lookup by id one. Beyond this many, all are queried. */
const MOST_LOOKED_UP = 200

/** The hosts that have a type of tunnel, in order of id. */
export async function* tunnelHosts(ctx: Context, type: SegmentType, after?: string): AsyncGenerator<Host> {
  const ids: string[] = []
  const listed = hosts.idsBy(ctx, 'fabric', fabricOf({ type, physicalNetwork: null }), {
    after,
    pageSize: MOST_LOOKED_UP,
  })
  for await (const id of listed) if (ids.push(id) === MOST_LOOKED_UP) break
  const rows = ids.length < MOST_LOOKED_UP ? await hosts.getMany(ctx, ids) : hosts.all(ctx, { after, pageSize: 500 })
  for await (const { data } of rows) if (data.tunnelTypes.includes(type)) yield data
}

/** The ends of one type of tunnel, the host's own among them. */
export const peerTopic = defineTopic<Host>({
  name: 'peers',
  kinds: ['host'],
  async touched(ctx, all) {
    const changes = all as readonly Change<Host>[]
    await untilReadable(ctx, hosts, changes, ['fabric'])
    const endOf = (host: Host | undefined, type: SegmentType): unknown =>
      host?.tunnelTypes.includes(type) ? host.tunnelIp : null
    return changes.flatMap((change) =>
      statesOf(change).flatMap(({ id, tunnelTypes }) =>
        tunnelTypes
          .filter((type) => endOf(change.before, type) !== endOf(change.after, type))
          .map((key) => ({ key, id })),
      ),
    )
  },
  async open(ctx, host, key) {
    const type = host.tunnelTypes.find((each) => each === key)
    if (!type) return undefined
    const entriesOf = (peer: Host): Entry<Host>[] =>
      peer.tunnelIp !== null && peer.tunnelTypes.includes(type) ? [{ id: peer.id, value: peer }] : []
    return {
      async *list(after) {
        for await (const peer of tunnelHosts(ctx, type, after)) yield* entriesOf(peer)
      },
      get: async (ids) => (await hosts.getMany(ctx, ids)).flatMap(({ data }) => entriesOf(data)),
    }
  },
})

/** What a host follows for a segment that it is to plug: the peers, if that is a tunnel. */
export function peersFor({ type }: { readonly type: SegmentType | null }): string[] {
  return type === null || type === 'flat' || type === 'vlan' ? [] : [peerTopic.of(type)]
}
