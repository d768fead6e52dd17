import { seededRandom } from '../support/random.ts'
import { filterSteps } from './filter-steps.ts'
import { ROUTED_CLOSING, routedSteps } from './routed-steps.ts'
import type { Step } from './steps.ts'
import { SUBNET_CLOSING, subnetSteps } from './subnet-steps.ts'
import { validationSteps } from './validation-steps.ts'

/** Requests that are played against both servers. */
export interface Script {
  name: string
  /** `exists` holds the names of what has been created and not deleted, as the steps are played. */
  steps(exists: ReadonlySet<string>): Iterable<Step>
  /** No step rests on the outcome of one that may differ, so the comparison goes on after a difference. */
  independent?: boolean
}

const RANDOM_STEPS = 40

export function scripts(seeds: readonly number[]): Script[] {
  return [
    { name: 'validation', steps: validationSteps, independent: true },
    { name: 'filters', steps: filterSteps, independent: true },
    ...seeds.flatMap((seed): Script[] => [
      { name: `subnets-${seed}`, steps: (exists) => limited(subnetSteps(seededRandom(seed), exists), SUBNET_CLOSING) },
      {
        name: `routed-${seed}`,
        steps: (exists) => limited(routedSteps(seededRandom(seed), exists, 2 + (seed % 4000)), ROUTED_CLOSING),
      },
    ]),
  ]
}

function* limited(endless: Iterator<Step>, closing: readonly Step[]): Generator<Step> {
  for (let n = 0; n < RANDOM_STEPS; n++) yield endless.next().value
  yield* closing
}
