import type { DynamoDBRecord } from 'aws-lambda'
import { history } from '../../core/network/history/addresses.ts'
import { utilization } from '../../core/network/history/utilization.ts'
import { createContext, type Runtime, SYSTEM } from '../../core/platform/context.ts'
import type { Domain } from '../../core/platform/domain.ts'
import { taskIn, type Written } from '../../core/platform/events/changes.ts'
import type { Consumer } from '../../core/platform/events/consumer.ts'
import {
  backlogTask,
  type Consumers,
  type Dispatched,
  deliveryTask,
  dispatch,
} from '../../core/platform/events/dispatch.ts'
import { reacting } from '../../core/platform/events/reactions.ts'
import type { Task } from '../../core/platform/tasks/task.ts'
import { feed } from './feed.ts'
import { webhookNamed, webhookSending, webhookTrigger } from './webhooks.ts'

export interface WorkerOptions {
  /** By default, all of Berth's. */
  readonly domains?: readonly Domain[]
  /** Where events go besides the feed. */
  readonly bus?: Consumer
  /** How long a batch waits for consumers other than the feed. By default, until they are done. */
  readonly patienceMs?: number
}

/** What Lambda and the local process both drive. */
export interface Worker {
  /** With the tasks that make stored deliveries, for running tasks and sweeps. */
  readonly domains: readonly Domain[]
  /** Turns a batch of the table's stream into events. If it throws, the batch must come again. */
  handle(records: readonly DynamoDBRecord[], requestId?: string): Promise<Dispatched>
}

export function createWorker(
  runtime: Runtime,
  { domains = runtime.domains, bus, patienceMs }: WorkerOptions = {},
): Worker {
  const reactions = domains.flatMap((domain) => domain.reactions ?? []).map(reacting)
  const consumers: Consumers = {
    feed: feed,
    others: [...(bus ? [bus] : []), history, utilization, webhookTrigger, ...reactions],
    byName: webhookNamed,
  }
  const patience = patienceMs === undefined ? undefined : (): AbortSignal => AbortSignal.timeout(patienceMs)
  return {
    domains: [...domains, webhookSending, { tasks: [deliveryTask(consumers), backlogTask(consumers)] }],
    handle: (records, requestId) =>
      dispatch(createContext(runtime, SYSTEM, { requestId }), consumers, records.map(written), patience),
  }
}

/** The tasks for Berth itself that a batch stored, each as it was last written. */
export function tasksIn(records: readonly DynamoDBRecord[]): Task[] {
  const tasks = new Map<string, Task>()
  for (const record of records) {
    try {
      const task = taskIn(written(record))
      if (task) tasks.set(task.id, task)
    } catch {
      // The stream only makes tasks prompt. The sweeper reads this one from the table, and reports what is wrong.
    }
  }
  return [...tasks.values()]
}

function written({ dynamodb }: DynamoDBRecord): Written {
  // Emulators give a new item an empty old image, where DynamoDB gives none.
  return { before: dynamodb?.OldImage?.pk ? dynamodb.OldImage : undefined, after: dynamodb?.NewImage }
}
