import { onTestFinished } from 'vitest'
import { DOMAINS } from '../../core/domains.ts'
import { CONFIG_CACHE_MS, CONFIG_KEY, type Sections } from '../../core/platform/config/settings.ts'
import { type Caller, type Context, createContext, type Runtime } from '../../core/platform/context.ts'
import type { Key, Row } from '../../core/platform/store/item.ts'
import { scanPage } from '../../core/platform/store/read.ts'
import { ensureTable } from '../../core/platform/store/table.ts'
import { transact } from '../../core/platform/store/transaction.ts'
import { systemClock } from '../../core/platform/system.ts'
import { openEngine } from '../../local/engine/engine.ts'
import { OpenStack } from '../../openstack/cloud.ts'
import { seededRandom } from './random.ts'

export const ADMIN: Caller = { userId: 'admin', projectId: 'ad'.repeat(16), roles: ['admin', 'member', 'reader'] }

export function member(projectId: string): Caller {
  return { userId: `user-of-${projectId}`, projectId, roles: ['member', 'reader'] }
}

export type World = Awaited<ReturnType<typeof openWorld>>

/** An empty table on the in-memory engine, with a clock that tests can put forward. The caller closes it. */
export async function openWorld({ seed = 1, modules = [] as unknown[] } = {}) {
  let skipped = 0
  let instances = 0
  const clock = { now: () => Date.now() + skipped, sleep: systemClock.sleep }
  const engine = await openEngine({ now: clock.now })
  const logged: { level: string; fields: object; message: string }[] = []
  const logger = (level: string) => (fields: object, message: string) => void logged.push({ level, fields, message })
  const table = { client: engine.client(), name: 'berth' }

  /** Another instance of Berth on the same table, with caches of its own. */
  const instance = (): Runtime => ({
    table,
    clock,
    random: seededRandom(seed * 1000 + instances++),
    log: { info: logger('info'), warn: logger('warn'), error: logger('error') },
    modules,
    domains: DOMAINS,
    openstack: new OpenStack(),
  })
  const runtime = instance()
  await ensureTable(runtime)
  const as = (caller: Caller, on = runtime): Context => createContext(on, caller)
  const advance = (milliseconds: number) => {
    skipped += milliseconds
  }

  return {
    engine,
    runtime,
    logged,
    instance,
    as,
    advance,
    /** A new request by an admin. */
    get admin() {
      return as(ADMIN)
    },
    /** Stores a configuration unchecked, and lets every instance's cache of the old one run out. */
    async configure(sections: Sections) {
      await transact(as(ADMIN), (tx) => tx.overwrite(CONFIG_KEY, sections))
      advance(CONFIG_CACHE_MS)
    },
    /** Every item in the table. */
    async rows() {
      const rows: Row[] = []
      let after: Key | undefined
      do {
        const page = await scanPage(as(ADMIN), after)
        rows.push(...page.rows)
        after = page.next
      } while (after)
      return rows
    },
    close: () => engine.close(),
  }
}

/** A world that lasts for the running test. */
export async function createWorld(options: Parameters<typeof openWorld>[0] = {}) {
  const world = await openWorld(options)
  onTestFinished(() => world.close())
  return world
}
