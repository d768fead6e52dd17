import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { text } from '../values.ts'

const ConfigSchema = v.object({ sections: v.record(v.string(), v.record(v.string(), v.string())) })

const change = v.picklist(['added', 'changed', 'removed'])
const AppliedSchema = v.object({
  dry_run: v.boolean(),
  changes: v.array(v.object({ section: v.string(), key: v.string(), change })),
})

export type Config = v.InferOutput<typeof ConfigSchema>
export type AppliedConfig = v.InferOutput<typeof AppliedSchema>

export const configRoutes = {
  'GET /config': { summary: 'Show the configuration, without its secrets', answer: ConfigSchema },
  'PUT /config': {
    summary: 'Replace the configuration with the text of an INI file',
    body: v.strictObject({ text: text(300_000), dry_run: v.optional(v.boolean(), false) }),
    answer: AppliedSchema,
  },
} satisfies Routes
