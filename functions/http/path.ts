import { PATH_HEADER } from '../../contract/path-header.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { Exchange } from './env.ts'

/** What a gateway that decodes paths leaves uncertain about one. */
export interface PathDoubts {
  /** Why the path cannot be taken for what the client sent. */
  readonly problem?: string
  /** The name at its end, if that may have gone on with a `?`. */
  readonly uncertainName?: string
}

/** Says why, if a URL parser would make another path of this one: it resolves dot segments, and reads `\` as `/`. */
export function misleading(path: string): string | undefined {
  if (!/\/(\.|%2e){1,2}(\/|$)|[\\\t]/i.test(path)) return undefined
  return `The path ${path} would lead to another resource. Escape backslashes, and use no part that is "." or "..".`
}

/** Refuses a request that was routed by another path than was meant: `DELETE …/ports/ID/tags/..` must not delete the port. */
export function requireIntactPath(c: Exchange): void {
  const problem = c.env?.event?.doubts?.problem ?? misleading(c.env?.incoming?.url?.split('?')[0] ?? '')
  if (problem) throw refusal('invalid', problem)
}

/** Refuses the name at the end of the path if it may be what the gateway left of another of `names`. */
export function requireWholeName(c: Exchange, names: readonly string[]): void {
  const name = c.env?.event?.doubts?.uncertainName
  const longer = name && names.find((other) => other.startsWith(`${name}?`))
  if (!name || !longer) return
  throw refusal(
    'invalid',
    `API Gateway cuts a path at an escaped "?", so this one may name "${name}" or "${longer}". ` +
      `Repeat the escaped path in the header ${PATH_HEADER}.`,
  )
}
