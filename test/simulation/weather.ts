import type { Dice } from './dice.ts'

/** The highest chance of each fault: for a call, or for a batch of the stream. */
const WORST = {
  conflict: 0.1,
  throttle: 0.05,
  unprocessedKeys: 0.3,
  tornCommit: 0.5,
  /** The last item of a torn commit is up to 4 s behind the others. */
  straggler: 0.5,
  /** A 500, before or after the call took effect. */
  serverError: 0.02,
  lostAnswer: 0.05,
  /** The caller gives up on a write, which arrives all the same, up to 90 s later. */
  lateRequest: 0.03,
  /** The caller stands still for up to 90 s, which outlasts locks and leases. */
  stall: 0.002,
  /** The instance cannot reach the table for up to 30 s, which outlasts a request. */
  outage: 0.001,
  death: 0.004,
  repeatedBatch: 0.3,
  /** The stream does not start a batch's tasks, so they wait for the sweeper. */
  missedTasks: 0.3,
}

export type Weather = Record<keyof typeof WORST | 'skewMs', number>

export const CALM = { ...Object.fromEntries(Object.keys(WORST).map((fault) => [fault, 0])), skewMs: 0 } as Weather

/** Each run goes without some faults, since one that is always present can mask another. */
export function drawWeather(dice: Dice): Weather {
  const rates = Object.entries(WORST).map(([fault, worst]) => [fault, dice.chance(0.7) ? dice.between(0, worst) : 0])
  return { ...Object.fromEntries(rates), skewMs: dice.pick([0, 200, 3000, 45_000]) }
}
