import { createHash, createHmac, randomBytes, scrypt, timingSafeEqual } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { type Context, perInstance } from '../platform/context.ts'
import { FairQueue } from './fair-queue.ts'

/** 32 MiB a hash. Each hash records its own cost, so this can be raised. */
const COST = { logN: 15, r: 8, p: 1 }
const HASH = /^scrypt\$(\d+)\$(\d+)\$(\d+)\$([\w-]+)\$([\w-]{43})$/

/** Checked when there is no stored hash, so that an unknown name takes as long as a wrong password. */
const DECOY = `scrypt$${COST.logN}$${COST.r}$${COST.p}$decoy$${'A'.repeat(43)}`

const stateOf = perInstance(() => ({
  // One hash at a time: hashing shares Node's four worker threads with disk I/O, which logins must not starve.
  queue: new FairQueue(),
  // `openstack` logs in for every command. A match is remembered under a key that never leaves the process.
  matches: new LRUCache<string, true>({ max: 1000 }),
  key: randomBytes(32),
}))

function memoOf(ctx: Context, password: string, hash: string): string {
  return createHmac('sha256', stateOf(ctx).key).update(`${hash}\n${password}`).digest('base64')
}

export function randomSecret(ctx: Pick<Context, 'random'>): string {
  return Buffer.from(ctx.random.bytes(24)).toString('hex')
}

/** Only for what {@link randomSecret} made: 192 random bits cannot be guessed, however fast the hash. */
export function hashRandomSecret(secret: string): string {
  return `sha256$${createHash('sha256').update(secret).digest('base64url')}`
}

/** `party` names the queue in which the hashing waits. */
export async function hashPassword(ctx: Context, password: string, party = ctx.caller.userId): Promise<string> {
  const salt = Buffer.from(ctx.random.bytes(16)).toString('base64url')
  const digest = await stateOf(ctx).queue.take(ctx, party, () => derive(password, salt, COST))
  const hash = ['scrypt', COST.logN, COST.r, COST.p, salt, digest.toString('base64url')].join('$')
  stateOf(ctx).matches.set(memoOf(ctx, password, hash), true)
  return hash
}

/** Checks against a fast or a slow hash. A mismatch always costs one slow hash, queued under `party`. */
export async function verifyPassword(
  ctx: Context,
  password: string,
  hash: string | null | undefined,
  party: string,
): Promise<boolean> {
  const [fast, expected] = [Buffer.from(hashRandomSecret(password)), Buffer.from(hash ?? '')]
  if (fast.length === expected.length && timingSafeEqual(fast, expected)) return true
  const stored = hash && HASH.test(hash) ? hash : DECOY
  const [, logN, r, p, salt = '', digest = ''] = HASH.exec(stored) ?? []
  const { matches, queue } = stateOf(ctx)
  const memo = memoOf(ctx, password, stored)
  // A cached match is queued too. If it skipped the queue while wrong guesses were rejected uncounted, an attacker
  // could keep the instance busy and guess without limit.
  return queue.take(ctx, party, async () => {
    if (matches.get(memo)) return true
    const derived = await derive(password, salt, { logN: Number(logN), r: Number(r), p: Number(p) })
    if (timingSafeEqual(derived, Buffer.from(digest, 'base64url'))) matches.set(memo, true)
    return matches.has(memo)
  })
}

function derive(password: string, salt: string, { logN, r, p }: typeof COST): Promise<Buffer> {
  const options = { N: 2 ** logN, r, p, maxmem: 256 * 2 ** logN * r }
  return new Promise((resolve, reject) => {
    scrypt(password.normalize(), salt, 32, options, (error, digest) => (error ? reject(error) : resolve(digest)))
  })
}
