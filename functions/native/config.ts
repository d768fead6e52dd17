import { configRoutes } from '../../contract/native/config.ts'
import { applyConfigFile, showConfig } from '../../core/platform/config/apply.ts'
import { implement } from '../http/endpoints.ts'

export const configEndpoints = implement(configRoutes, {
  'GET /config': async ({ ctx }) => ({ sections: await showConfig(ctx) }),
  'PUT /config': async ({ ctx, body: { text, dry_run } }) => ({
    dry_run,
    changes: await applyConfigFile(ctx, text, { dryRun: dry_run }),
  }),
})
