import { JOSEError } from 'jose/errors'
import { CompactSign } from 'jose/jws/compact/sign'
import { compactVerify } from 'jose/jws/compact/verify'

/** What a token says. It names no roles: those are read from the table, so that they can be taken away. */
export interface Claims {
  /** Names the token in a revocation. */
  readonly id: string
  /** For a token that was obtained with another: the id of the first in that chain. */
  readonly rootId?: string
  readonly userId: string
  readonly epoch: number
  /** Missing from an unscoped token. */
  readonly projectId?: string
  readonly credentialId?: string
  readonly methods: readonly string[]
  readonly issuedAt: number
  readonly expiresAt: number
}

/** Names the format, and lets secret scanners recognise a token. A compact JSON Web Signature follows it. */
const PREFIX = 'berth1.'
const ALGORITHM = 'HS256'

/** A shorter key could be guessed from a token. */
export const SHORTEST_KEY = 32

export async function signToken(key: string, claims: Claims): Promise<string> {
  const unsigned = new CompactSign(Buffer.from(JSON.stringify(claims))).setProtectedHeader({ alg: ALGORITHM })
  return PREFIX + (await unsigned.sign(Buffer.from(key)))
}

/** Whether it has the form of Berth's tokens. Such a token is never shown to an outside Keystone. */
export function isOwnToken(token: string): boolean {
  return token.startsWith(PREFIX)
}

/** The claims of a token that was signed with this key, expired or not. */
export async function readToken(key: string, token: string): Promise<Claims | undefined> {
  if (!isOwnToken(token)) return undefined
  try {
    const { payload } = await compactVerify(token.slice(PREFIX.length), Buffer.from(key), { algorithms: [ALGORITHM] })
    return JSON.parse(Buffer.from(payload).toString())
  } catch (error) {
    if (error instanceof JOSEError) return undefined
    throw error
  }
}
