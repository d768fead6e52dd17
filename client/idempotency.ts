import { nonce } from '../contract/nonce.ts'

/** The header with which a create takes effect once, however often it is sent. The connection may then repeat it. */
export function idempotent(key: string = nonce()): Record<string, string> {
  return { 'Idempotency-Key': key }
}
