import * as v from 'valibot'
import { shownValue } from './secrets.ts'

export const UNKNOWN_KEY = 'is not a known option. Check its spelling, or remove it'

/** One thing wrong with a configuration, in the form that lets a line number be put in front. */
export function fault(section: string, key: string | undefined, cause: string): string {
  return `[${section}]${key ? ` ${key}` : ''}: ${cause.replace(/\.$/, '')}.`
}

/** The key that a schema's issue is about, and what is wrong with it. */
export function explainIssue(issue: v.BaseIssue<unknown>): { key: string | undefined; cause: string } {
  const key = v.getDotPath(issue)?.split('.')[0]
  if (issue.expected === 'never') return { key, cause: UNKNOWN_KEY }
  if (issue.input === undefined) return { key, cause: 'is required' }
  const rule = /^Invalid \w+:/.test(issue.message) ? `must be ${issue.expected ?? `a ${issue.type}`}` : issue.message
  const written = issue.path?.[0]?.value
  if (!key || typeof written !== 'string') return { key, cause: rule }
  return { key, cause: `${rule.replace(/\.$/, '')}, not ${JSON.stringify(shownValue(key, written).slice(0, 200))}` }
}

/** What is wrong with a section by its schema, once for each key. */
export function schemaFaults(section: string, schema: v.GenericSchema, values: unknown): string[] {
  const { issues = [] } = v.safeParse(schema, values, { abortPipeEarly: true })
  return issues.map(explainIssue).map(({ key, cause }) => fault(section, key, cause))
}
