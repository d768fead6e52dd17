import * as v from 'valibot'
import { described, optionalText, queryInteger, text } from './values.ts'

// A list comes in pages. The `next` of one page is the `after` of the one that follows.

export const PageQuery = v.strictObject({
  after: v.optional(described(text(), 'The `next` of the page before.')),
  limit: v.optional(queryInteger(1, 100_000)),
})

export const next = v.optional(described(v.string(), 'Present if there is more. Send it as `after`.'))

/** Other lists have at most 1,000 items a page, and their last page has a `next` of null. */
export const shortPage = { after: v.optional(text()), limit: v.optional(queryInteger(1, 1000), '1000') }
export const nextOrNull = { next: optionalText }

export const ProjectPageQuery = v.strictObject({ project_id: v.optional(text()), ...shortPage })
