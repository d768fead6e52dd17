import pMap from 'p-map'
import { refusal } from '../platform/errors.ts'

// A host's desired state may not fit in one response, so it is paged as a sequence of small parts. They are ordered by
// stage, then by id, and a resource comes before its members. A cursor holds only ids, so a part that does not change
// during paging appears on exactly one page, whatever else changes.

/** The last part that a reader has received. */
export interface Position<Stage extends string> {
  readonly stage: Stage
  readonly id?: string
  /** The last member of that resource, if the reader has received any. */
  readonly member?: string
}

export function cursorAt(stage: string, id: string, member?: string): string {
  return member === undefined ? `${stage}:${id}` : `${stage}:${id}:${member}`
}

/** No cursor means the start. An invalid one is refused, because an empty page would mean that nothing is left. */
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

/** Concatenates the sources. Most have only one batch, so the first batches are read concurrently. */
export async function* inTurn<T>(sources: readonly AsyncGenerator<T[]>[], concurrency: number): AsyncGenerator<T> {
  const started = await pMap(sources, async (rest) => ({ first: await rest.next(), rest }), { concurrency })
  for (const { first, rest } of started) {
    if (!first.done) yield* first.value
    for await (const batch of rest) yield* batch
  }
}
