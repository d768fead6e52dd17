import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { ConnectionError } from '../../../client/client.ts'
import { seededRandom } from '../../support/random.ts'
import { createServer, scratchFolder } from '../../support/server.ts'
import { Writers } from './writers.ts'

// For a long run: KILL_ROUNDS=100 npm run test:slow -- test/local/durability/kill
const ROUNDS = Number(process.env.KILL_ROUNDS ?? 3)
const CLIENTS = 8

test(`${ROUNDS} rounds of kill -9 under load lose no acknowledged write`, { timeout: ROUNDS * 60_000 }, async () => {
  const data = join(scratchFolder(), 'data')
  const random = seededRandom(9)
  const writers = new Writers(random)
  let server = await createServer({ data })
  await writers.prepare(server)
  for (let round = 0; round < ROUNDS; round++) {
    const enough = writers.acknowledged + 10
    const load = writers.run(server, CLIENTS)
    await expect.poll(() => writers.acknowledged, { timeout: 30_000, interval: 20 }).toBeGreaterThan(enough)
    await setTimeout(random.below(400))
    await server.stop('SIGKILL')
    await load
    server = await createServer({ data })
    await writers.verify(server)
  }
  expect(writers.failures.filter((failure) => !(failure instanceof ConnectionError))).toEqual([])
  if (process.env.KILL_ROUNDS)
    console.log(`${writers.acknowledged} writes acknowledged, ${writers.failures.length} cut off`)
})
