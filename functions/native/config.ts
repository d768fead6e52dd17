import * as v from 'valibot'
import { text } from '../../contract/values.ts'
import { applyConfigFile, showConfig } from '../../core/platform/config/apply.ts'
import { type Route, route } from './route.ts'

const ConfigSchema = v.object({ sections: v.record(v.string(), v.record(v.string(), v.string())) })

const AppliedSchema = v.object({
  dry_run: v.boolean(),
  changes: v.array(
    v.object({ section: v.string(), key: v.string(), change: v.picklist(['added', 'changed', 'removed']) }),
  ),
})

export type Config = v.InferOutput<typeof ConfigSchema>
export type AppliedConfig = v.InferOutput<typeof AppliedSchema>

export const configRoutes: readonly Route[] = [
  route(
    { method: 'GET', path: '/config', summary: 'Show the configuration, without its secrets', response: ConfigSchema },
    async ({ ctx }) => ({ sections: await showConfig(ctx) }),
  ),
  route(
    {
      method: 'PUT',
      path: '/config',
      summary: 'Replace the configuration with the text of an INI file',
      body: v.strictObject({ text: text(300_000), dry_run: v.optional(v.boolean(), false) }),
      response: AppliedSchema,
    },
    async ({ ctx, body }) => ({
      dry_run: body.dry_run,
      changes: await applyConfigFile(ctx, body.text, { dryRun: body.dry_run }),
    }),
  ),
]
