import type { TransactWriteItem } from '@aws-sdk/client-dynamodb'
import { HOST_ALERTS } from '../../core/platform/events/host-alerts.ts'
import { decodeItem, type Key, keyId } from '../../core/platform/store/item.ts'

/** These are written only for the stream. */
const NO_RESOURCES = ['tombstone', 'notice', ...HOST_ALERTS]

/** A stretch of the run, in the scheduler's moments. */
export interface Window {
  readonly start: number
  readonly end: number
}

/**
 * One state of a resource. A commit takes time, and a reader may see either side of it meanwhile: so a version's window
 * runs from the start of its commit to the end of the next, and overlaps its neighbours'.
 */
export interface Version {
  readonly kind: string
  readonly id: string
  /** Missing before the resource is created, and after it is deleted. */
  readonly data?
  /** The bulk request that has yet to commit it. */
  readonly stagedBy?: string
  readonly requestId?: string
  readonly start: number
  readonly committed: number
  end: number
}

export interface Step {
  readonly before: Version
  readonly after: Version
}

/** Whether readers should find it. */
export function isShown({ data, stagedBy }: Version) {
  return data !== undefined && !stagedBy && !data.retiring
}

export function overlaps(a: Window, b: Window) {
  return a.start <= b.end && b.start <= a.end
}

/** What really happened: every resource's versions, taken from the transactions that the engine committed. */
export class Timeline {
  /** In the order in which they took effect. */
  readonly commits: Step[][] = []
  readonly #lives = new Map<string, Map<string, Version[]>>()
  readonly #byKey = new Map<string, Version[]>()
  readonly #staged = new Map<string, Version[][]>()

  record(writes: readonly TransactWriteItem[], { start, end }: Window) {
    const steps: Step[] = []
    const add = (life: Version[], state: Pick<Version, 'data' | 'stagedBy' | 'requestId'>) => {
      const before = life[life.length - 1]
      const after = { kind: before.kind, id: before.id, ...state, start, committed: end, end: Infinity }
      before.end = end
      life.push(after)
      steps.push({ before, after })
    }
    const requestId = writes.map(({ Put }) => Put?.Item.by && JSON.parse(Put.Item.by.S)[2]).find(Boolean)
    for (const { Put, Delete } of writes) {
      const deleted = Delete && this.#byKey.get(keyId({ pk: Delete.Key.pk.S, sk: Delete.Key.sk.S }))
      if (deleted) add(deleted, { requestId })
      if (Put?.Item.kind && !NO_RESOURCES.includes(Put.Item.kind.S)) {
        const row = decodeItem<{ id: string }>(Put.Item)
        const life = this.#open(row, row.kind, row.data.id)
        add(life, { data: row.data, stagedBy: row.bulkId, requestId: row.actor?.requestId })
        if (row.bulkId) this.#staged.set(row.bulkId, [...(this.#staged.get(row.bulkId) ?? []), life])
      } else if (Put?.Item.pk.S.startsWith('bulk#') && JSON.parse(Put.Item.d.S).committed) {
        for (const life of this.#staged.get(Put.Item.pk.S.slice('bulk#'.length)) ?? []) {
          const { data, stagedBy, requestId } = life[life.length - 1]
          if (stagedBy) add(life, { data, requestId })
        }
      }
    }
    if (steps.length > 0) this.commits.push(steps)
  }

  /** The versions of each resource of a kind, oldest first. */
  lives(kind: string): Version[][] {
    return [...(this.#lives.get(kind)?.values() ?? [])]
  }

  life(kind: string, id: string): Version[] {
    return this.#lives.get(kind)?.get(id) ?? [notYetCreated(kind, id)]
  }

  /** The versions that a reader might have met. */
  during(kind: string, id: string, window: Window): Version[] {
    return this.life(kind, id).filter((version) => overlaps(version, window))
  }

  /** What does not change in a resource, such as a subnet's segment, from its first version. */
  first(kind: string, id: string) {
    return this.life(kind, id)[1]?.data
  }

  #open(key: Key, kind: string, id: string): Version[] {
    const life = this.life(kind, id)
    this.#lives.set(kind, (this.#lives.get(kind) ?? new Map()).set(id, life))
    this.#byKey.set(keyId(key), life)
    return life
  }
}

function notYetCreated(kind: string, id: string): Version {
  return { kind, id, start: 0, committed: 0, end: Infinity }
}
