import { isRefusal, refusal } from '../../../core/platform/errors.ts'
import type { ExtraSpecs } from '../../../core/share/backends/extra-specs.ts'
import { listPools, type Pool } from '../../../core/share/backends/pools.ts'
import { resolveShareType } from '../../../core/share/types/types.ts'
import { within } from '../microversions.ts'
import { type Call, type Route, route } from '../route.ts'

async function wantedSpecs({ ctx, query, version }: Call): Promise<ExtraSpecs | undefined> {
  if (!query.share_type || within(version, { until: '2.22' })) return undefined
  const type = await resolveShareType(ctx, query.share_type).catch((error: unknown) => {
    throw isRefusal(error, 'share_type_not_found') ? refusal('invalid', error.message) : error
  })
  return type.extraSpecs
}

async function matchingPools(call: Call): Promise<Pool[]> {
  // Loaded on first use, to keep the regular-expression engine out of every cold start.
  const { compilePattern } = await import('../patterns.ts')
  const tests = (['host', 'backend', 'pool'] as const).map((part) => {
    const matches = compilePattern(part, call.query[part] ?? '')
    return (pool: Pool): boolean => matches(pool[part])
  })
  const pools = await listPools(call.ctx, { extraSpecs: await wantedSpecs(call) })
  return pools.filter((pool) => tests.every((test) => test(pool)))
}

function summary({ name, host, backend, pool }: Pool): object {
  return { name, host, backend, pool }
}

export const poolRoutes: Route[] = [
  route('GET /scheduler-stats/pools', { admin: true }, async (call) => ({
    pools: (await matchingPools(call)).map(summary),
  })),
  route('GET /scheduler-stats/pools/detail', { admin: true }, async (call) => ({
    pools: (await matchingPools(call)).map((pool) => ({ ...summary(pool), capabilities: pool.capabilities })),
  })),
]
