import { createContext, type Runtime, SYSTEM } from '../core/platform/context.ts'
import type { Domain } from '../core/platform/domain.ts'
import { runTask } from '../core/platform/tasks/claim.ts'
import { ownTasks } from '../core/platform/tasks/queue.ts'
import { TASKS_AT_ONCE } from '../core/platform/tasks/sweeper.ts'
import { isDue, LEASE_MS, type Task } from '../core/platform/tasks/task.ts'

/** Keeps a burst of tasks, or one that cannot be claimed, from having the table read without pause. */
const SHORTEST_TURN_MS = 20

/** Starts each of Berth's own tasks when it comes due, without waiting for those that are running. */
export class TaskRunner {
  readonly #runtime: Runtime
  readonly #domains: readonly Domain[]
  readonly #lookEveryMs: number
  readonly #running = new Map<string, Promise<void>>()
  #woken = false
  #onWake: (() => void) | undefined

  constructor(runtime: Runtime, domains: readonly Domain[], lookEveryMs: number) {
    this.#runtime = runtime
    this.#domains = domains
    this.#lookEveryMs = lookEveryMs
  }

  /** Takes note of tasks that were just written. */
  announce(tasks: readonly Task[]): void {
    if (tasks.some((task) => task.state === 'waiting')) this.#wake()
  }

  /** Starts what is due, then waits until there may be more. */
  async turn(signal: AbortSignal): Promise<void> {
    const { clock } = this.#runtime
    this.#woken = false
    const stored = await ownTasks(createContext(this.#runtime, SYSTEM))
    const idle = stored.filter((task) => task.state !== 'failed' && !this.#running.has(task.id))
    const now = clock.now()
    let next = now + this.#lookEveryMs
    // In order of due time, so that tasks which keep asking for more go behind those that have waited.
    for (const task of idle.sort((a, b) => a.dueAt - b.dueAt)) {
      if (!isDue(task, now)) next = Math.min(next, task.dueAt)
      else if (this.#running.size < TASKS_AT_ONCE && !signal.aborted) this.#start(task)
    }
    await clock.sleep(SHORTEST_TURN_MS)
    if (!this.#woken && !signal.aborted) await this.#sleep(next - clock.now(), signal)
  }

  async finished(): Promise<void> {
    await Promise.all(this.#running.values())
  }

  #start(task: Task): void {
    let timer: NodeJS.Timeout
    // Lambda would end a run that hangs. Here it can only be forgotten, and fenced off by the next claim.
    const run = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, LEASE_MS)
      runTask(this.#runtime, this.#domains, task).then(resolve)
    }).finally(() => {
      clearTimeout(timer)
      this.#running.delete(task.id)
      this.#wake()
    })
    this.#running.set(task.id, run)
  }

  #wake(): void {
    this.#woken = true
    this.#onWake?.()
  }

  #sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer)
        signal.removeEventListener('abort', end)
        this.#onWake = undefined
        resolve()
      }
      const timer = setTimeout(end, Math.max(0, milliseconds))
      signal.addEventListener('abort', end)
      this.#onWake = end
    })
  }
}
