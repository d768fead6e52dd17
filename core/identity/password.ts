import { createHmac, randomBytes, scrypt, timingSafeEqual } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import { type Context, perInstance } from '../platform/context.ts'
import { identityError } from './errors.ts'

/** 32 MiB a hash. Each hash records its own cost, so this can be raised. */
const COST = { logN: 15, r: 8, p: 1 }
const HASH = /^scrypt\$(\d+)\$(\d+)\$(\d+)\$([\w-]+)\$([\w-]{43})$/

/** Stands in when there is nobody to check against, so that an unknown name costs as much as a wrong password. */
const DECOY = `scrypt$${COST.logN}$${COST.r}$${COST.p}$decoy$${'A'.repeat(43)}`

/** Hashes take turns: they share Node's four worker threads with the disk, which a flood of logins must not starve. */
const LONGEST_QUEUE = 100

const stateOf = perInstance(() => ({
  queue: Promise.resolve() as Promise<unknown>,
  waiting: 0,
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

export async function hashPassword(ctx: Context, password: string): Promise<string> {
  const salt = Buffer.from(ctx.random.bytes(16)).toString('base64url')
  const digest = await inTurn(ctx, () => derive(password, salt, COST))
  const hash = ['scrypt', COST.logN, COST.r, COST.p, salt, digest.toString('base64url')].join('$')
  stateOf(ctx).matches.set(memoOf(ctx, password, hash), true)
  return hash
}

export async function verifyPassword(
  ctx: Context,
  password: string,
  hash: string | null | undefined,
): Promise<boolean> {
  const stored = hash && HASH.test(hash) ? hash : DECOY
  const [, logN, r, p, salt = '', digest = ''] = HASH.exec(stored) ?? []
  const { matches } = stateOf(ctx)
  const memo = memoOf(ctx, password, stored)
  if (matches.get(memo)) return true
  return inTurn(ctx, async () => {
    if (matches.has(memo)) return true
    const derived = await derive(password, salt, { logN: Number(logN), r: Number(r), p: Number(p) })
    if (timingSafeEqual(derived, Buffer.from(digest, 'base64url'))) matches.set(memo, true)
    return matches.has(memo)
  })
}

async function inTurn<T>(ctx: Context, work: () => Promise<T>): Promise<T> {
  const state = stateOf(ctx)
  if (state.waiting >= LONGEST_QUEUE)
    throw identityError('logins_waiting', 'Too many logins are waiting. Try again shortly.')
  state.waiting++
  const turn = state.queue.then(work).finally(() => state.waiting--)
  state.queue = turn.catch(() => undefined)
  return turn
}

function derive(password: string, salt: string, { logN, r, p }: typeof COST): Promise<Buffer> {
  const options = { N: 2 ** logN, r, p, maxmem: 256 * 2 ** logN * r }
  return new Promise((resolve, reject) => {
    scrypt(password.normalize(), salt, 32, options, (error, digest) => (error ? reject(error) : resolve(digest)))
  })
}
