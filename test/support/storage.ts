import type { Context } from '../../core/platform/context.ts'
import { collect } from '../../core/platform/store/read.ts'
import { storageParts } from '../../core/share/servers/storage.ts'

/** All that a host should run for shares, in core's own terms. */
export async function storageOf(ctx: Context, host: string) {
  const parts = await collect(storageParts(ctx, host))
  const pieces = parts.flatMap((part) => part.servers)
  const exportsOf = (id: string) => pieces.flatMap((piece) => (piece.id === id ? piece.exports : []))
  return {
    servers: pieces.flatMap((piece) =>
      piece.allocations.length > 0 ? { ...piece, exports: exportsOf(piece.id) } : [],
    ),
    forwarders: parts.flatMap((part) => part.forwarders),
  }
}
