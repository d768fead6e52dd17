import type { PlumbedSegment, Plumbing } from './plumbing.ts'
import type { Storage, StorageServer } from './storage.ts'

// A host's plumbing and storage come in pieces. Berth joins those of one page with these, and a client the pages.

type Floating = NonNullable<PlumbedSegment['gateway']>['floating'][number]

/** Where two pieces differ about a segment or a floating address, the later one was read last, and holds. */
export function joinPlumbing(host: string, pieces: readonly Omit<Plumbing, 'host'>[]): Plumbing {
  const segments = new Map<string, PlumbedSegment>()
  const floating = new Map<string, [segmentId: string, Floating]>()
  for (const segment of pieces.flatMap((piece) => piece.segments)) {
    const { vnics = [], gateway = null } = segments.get(segment.id) ?? {}
    for (const vnic of segment.vnics) vnics.push(vnic)
    for (const each of segment.gateway?.floating ?? []) {
      const key = `${each.address} ${each.bridge}`
      // A map would keep it in its first place, and the next read would differ in order.
      floating.delete(key)
      floating.set(key, [segment.id, each])
    }
    const latest = segment.gateway ? { ...segment.gateway, floating: [] } : gateway
    segments.set(segment.id, { ...segment, gateway: latest, vnics })
  }
  for (const [id, each] of floating.values()) segments.get(id)?.gateway?.floating.push(each)
  return {
    host,
    segments: [...segments.values()].sort((a, b) => (a.id < b.id ? -1 : 1)),
    blocked_taps: pieces.flatMap((piece) => piece.blocked_taps),
  }
}

/** A server's interfaces are in its first piece, and its exports may go on in later ones. */
export function joinStorage(host: string, pieces: readonly Omit<Storage, 'host'>[]): Storage {
  const servers = new Map<string, StorageServer>()
  for (const server of pieces.flatMap((piece) => piece.servers)) {
    const joined = servers.get(server.id) ?? { ...server, exports: [] }
    for (const each of server.exports) joined.exports.push(each)
    servers.set(server.id, joined)
  }
  return { host, servers: [...servers.values()], forwarders: pieces.flatMap((piece) => piece.forwarders) }
}
