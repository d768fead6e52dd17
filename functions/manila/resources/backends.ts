import { within } from '../../../contract/manila/microversions.ts'
import { type backendRoutes, serviceFilters } from '../../../contract/manila/resources/backends.ts'
import { notFound, refusal } from '../../../core/platform/errors.ts'
import { listPools, listServices, listZones, setServiceEnabled } from '../../../core/share/backends/pools.ts'
import { resolveShareType } from '../../../core/share/types/types.ts'
import type { Pool } from '../../../core/share/view.ts'
import type { Call, Handlers } from '../dialect.ts'
import { namedInQuery } from '../input.ts'
import { matcher } from '../listing.ts'

async function matchingPools({ ctx, query, version }: Call): Promise<Pool[]> {
  // Loaded on first use, to keep the regular-expression engine out of every cold start.
  const { compilePattern } = await import('../patterns.ts')
  const tests = (['host', 'backend', 'pool'] as const).map((part) => {
    const matches = compilePattern(part, query[part] ?? '')
    return (pool: Pool): boolean => matches(pool[part])
  })
  const named = within(version, { since: '2.23' }) && query.share_type
  const type = named ? await namedInQuery(resolveShareType(ctx, named), 'share_type_not_found') : undefined
  return (await listPools(ctx, { extraSpecs: type?.extraSpecs })).filter((pool) => tests.every((test) => test(pool)))
}

function switching(enabled: boolean): Handlers<typeof backendRoutes>['PUT /services/enable'] {
  return async ({ ctx, body: { host, binary } }) => {
    if (binary === 'manila-scheduler') {
      throw refusal('invalid', 'The scheduler is part of the API and cannot be switched. Name a manila-share service.')
    }
    if (binary !== 'manila-share') throw notFound('service', binary)
    await setServiceEnabled(ctx, host, enabled)
    return { host, binary, disabled: !enabled }
  }
}

export const backendHandlers: Handlers<typeof backendRoutes> = {
  'GET /services': async (call) => (await listServices(call.ctx)).filter(matcher(call, serviceFilters)),
  'PUT /services/enable': switching(true),
  'PUT /services/disable': switching(false),
  'GET /availability-zones': ({ ctx }) => listZones(ctx),
  'GET /scheduler-stats/pools': matchingPools,
  'GET /scheduler-stats/pools/detail': matchingPools,
  'GET /extensions': () => [],
}
