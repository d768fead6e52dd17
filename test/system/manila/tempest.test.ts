import { readFileSync } from 'node:fs'
import { it, vi } from 'vitest'
import { createServer } from '../../support/server.ts'
import { expectTempestToPass } from '../tempest/tempest.ts'

it.each(['share', 'storage'] as const)("passes Manila's own API tests: %s", { timeout: 600_000 }, async (suite) => {
  // These tests spend most of their time asleep between polls.
  vi.stubEnv('TEMPEST_WORKERS', '8')
  const server = await createServer({ config: readFileSync(new URL('backends.ini', import.meta.url), 'utf8') })
  await expectTempestToPass(suite, server)
})
