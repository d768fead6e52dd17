import type { Random } from '../../core/platform/context.ts'

/** Repeatable randomness (sfc32). */
export function seededRandom(seed: number): Random {
  let [a, b, c, d] = [0x9e3779b9, 0x243f6a88, 0xb7e15162, seed]
  const next = () => {
    const t = (a + b + d++) | 0
    a = b ^ (b >>> 9)
    b = (c + (c << 3)) | 0
    c = (((c << 21) | (c >>> 11)) + t) | 0
    return t >>> 0
  }
  for (let warm = 0; warm < 16; warm++) next()
  const bytes = (count: number) => Uint8Array.from({ length: count }, () => next() & 255)
  return {
    bytes,
    below: (bound) => Math.floor((next() / 2 ** 32) * bound),
    uuid: () =>
      Buffer.from(bytes(16))
        .toString('hex')
        .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12})$/, '$1-$2-4$3-8$4-$5'),
  }
}
