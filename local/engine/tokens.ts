import { hash } from 'node:crypto'
import type { Database } from './database.ts'
import { invalid, refusal } from './errors.ts'
import { byteString } from './items.ts'
import type { Unchecked } from './requests.ts'
import { type Edit, SPACE, sortable } from './storage.ts'

/** A `ClientRequestToken`, with a digest of the actions sent under it. */
export interface Token {
  id: string
  digest: string
}

type Use = [at: number, digest: string]

const LIFETIME_MS = 10 * 60_000
const MAX_LENGTH = 36

/** The token of a transaction, if it has one. `actions` tells what it does from anything else. */
export function parseToken({ ClientRequestToken: token }: Unchecked, actions: string): Token | undefined {
  if (token === undefined || token === null) return undefined
  if (typeof token !== 'string' || token.length < 1 || token.length > MAX_LENGTH) {
    throw invalid(`ClientRequestToken ${JSON.stringify(token)} must be a string of 1 to ${MAX_LENGTH} characters`)
  }
  const digest = hash('sha256', actions, 'base64')
  return { id: SPACE.token + byteString(token), digest }
}

/** Whether this transaction was committed in the last ten minutes. Refuses other actions under the same token. */
export function isRepeat(database: Database, token: Token): boolean {
  const digest = liveDigest(database, token.id)
  if (digest === undefined || digest === token.digest) return digest !== undefined
  throw refusal('IdempotentParameterMismatchException', 'The request token was used with different parameters')
}

/** Remembers a token, and indexes it by age so that pruning reads only what it deletes. */
export function tokenEdits({ id, digest }: Token, now: number): Edit[] {
  return [
    [id, JSON.stringify([now, digest] satisfies Use)],
    [SPACE.tokenAge + sortable(Math.floor(now)) + id, id],
  ]
}

/** Forgets the tokens that no longer hold. */
export async function pruneTokens(database: Database): Promise<void> {
  const { storage, locks, journal } = database
  const cutoff = Math.max(0, Math.floor(database.now()) - LIFETIME_MS)
  for await (const entries of storage.read({ gte: SPACE.tokenAge, lt: SPACE.tokenAge + sortable(cutoff) })) {
    const edits: Edit[] = []
    for (const [ageKey, id] of entries) {
      if (locks.holder(id)) continue
      edits.push([ageKey, undefined])
      // A token that was used again has a younger entry of its own.
      if (liveDigest(database, id) === undefined) edits.push([id, undefined])
    }
    await journal.commit(edits)
  }
}

function liveDigest({ storage, now }: Database, id: string): string | undefined {
  const stored = storage.get(id)
  if (stored === undefined) return undefined
  const [at, digest]: Use = JSON.parse(stored)
  return now() - at < LIFETIME_MS ? digest : undefined
}
