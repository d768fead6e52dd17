import { RE2JS } from 're2js'
import type { AccessRule } from '../../../openstack/identity.ts'

/** A request, as an access rule would name it. */
export interface Operation {
  readonly method: string
  /** The types that its service may have in a catalog. */
  readonly services: readonly string[]
  /** The ways to spell its path. */
  readonly paths: readonly string[]
}

/** Whether one of an application credential's access rules names the operation. */
export function permits(rules: readonly AccessRule[], { method, services, paths }: Operation): boolean {
  return rules.some((rule) => {
    if (rule.method !== method || !services.includes(rule.service)) return false
    const pattern = compile(rule.path)
    return paths.some((path) => pattern.matches(path))
  })
}

/** `*` and `{name}` stand for one part of a path, and `**` for anything. Users write these, so RE2 matches them. */
function compile(path: string): RE2JS {
  const source = path.replace(/\*\*|\*|\{[^}]*\}|[^*{]+|\{/g, (token) => {
    if (token === '**') return '.*'
    return token === '*' || /^\{.*\}$/.test(token) ? '[^/]+' : RE2JS.quote(token)
  })
  return RE2JS.compile(source)
}
