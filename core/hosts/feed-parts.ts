import pMap from 'p-map'
import { refusal } from '../platform/errors.ts'

// What a host should have can be more than one answer holds, so it is read as a run of small parts. They come in stages,
// within a stage in order of id, and after a resource come its members. A position is made of ids alone, so whatever
// stays as it is while the pages are read is in exactly one of them, however much else changes.

/** The last part that a reader has had. */
export interface Position<Stage extends string> {
  readonly stage: Stage
  readonly id?: string
  /** Of that resource's members, if the reader has had any. */
  readonly member?: string
}

export function cursorAt(stage: string, id: string, member?: string): string {
  return member === undefined ? `${stage}:${id}` : `${stage}:${id}:${member}`
}

/** Without a cursor, the start. One that is not understood is refused: an empty page would say that nothing is left. */
export function positionOf<Stage extends string>(
  stages: readonly [Stage, ...Stage[]],
  after?: string,
): Position<Stage> {
  if (after === undefined) return { stage: stages[0] }
  const [name, id, member] = after.split(':')
  const stage = stages.find((each) => each === name)
  if (stage && id) return { stage, id, member }
  throw refusal('invalid', `${JSON.stringify(after)} is not the next of any page. Read again from the start.`)
}

/** The parts of each source in turn. Most sources have one batch, so their first batches are read side by side. */
export async function* inTurn<T>(sources: readonly AsyncGenerator<T[]>[], concurrency: number): AsyncGenerator<T> {
  const started = await pMap(sources, async (rest) => ({ first: await rest.next(), rest }), { concurrency })
  for (const { first, rest } of started) {
    if (!first.done) yield* first.value
    for await (const batch of rest) yield* batch
  }
}
