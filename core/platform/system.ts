import { randomBytes, randomInt, randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import type { Clock, Random } from './context.ts'

/** The machine's own clock. */
export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds) => setTimeout(milliseconds),
}

/** The operating system's randomness, fit for secrets. */
export const systemRandom: Random = {
  uuid: () => randomUUID(),
  below: (bound) => randomInt(bound),
  bytes: (count) => randomBytes(count),
}
