import type { DynamoDBRecord } from 'aws-lambda'
import { isRefusal } from '../../core/platform/errors.ts'
import { createHandlers, type Handlers } from '../../functions/events/handlers.ts'
import type { Cloud } from './cloud.ts'
import { DIED, fleetOf, type Instance } from './instance.ts'

const SHARDS = 2
export const SWEEP_EVERY_MS = 60_000

/** What AWS does around Berth, as infra/ sets it up: the stream's two subscribers, the sweeper's schedule, and TTL. */
export class Background {
  readonly #cloud: Cloud
  readonly #instance: () => Instance
  readonly #shards: DynamoDBRecord[][] = Array.from({ length: SHARDS }, () => [])
  #running = 0
  #sweeping = true

  constructor(cloud: Cloud) {
    this.#cloud = cloud
    this.#instance = fleetOf(cloud, 3)
    this.#pump()
    this.#sweep()
  }

  /** No handler runs, and no record waits. */
  async isIdle() {
    const { changes } = this.#cloud.engine
    const unread = await changes.read(changes.checkpoint(), 1)
    return this.#running === 0 && unread.length === 0 && this.#shards.every((shard) => shard.length === 0)
  }

  stopSweeping() {
    this.#sweeping = false
  }

  /** Only the records of one item keep their order: shards are read apart. */
  async #pump() {
    const { engine, scheduler, dice } = this.#cloud
    for (;;) {
      await engine.changes.wait(engine.changes.checkpoint())
      await scheduler.sleep(dice.between(0, 1000))
      const batch = await engine.changes.read(engine.changes.checkpoint(), Infinity)
      const records = batch.map(({ record }) => record)
      const Records = records.filter(({ dynamodb }) => dynamodb.NewImage.kind.S === 'task')
      if (Records.length > 0 && !this.#cloud.strikes('missedTasks')) this.#invoke((on) => on.tasks({ Records }))
      for (const record of this.#cloud.plant?.records?.(records, dice) ?? records) {
        const { pk, sk } = record.dynamodb.Keys
        const shard = this.#shards[Buffer.from(pk.S + sk.S).reduce((sum, byte) => sum + byte) % SHARDS]
        if (shard.push(record) === 1) this.#drain(shard)
      }
      if (batch.length > 0) await engine.changes.advance(batch[batch.length - 1].sequence)
    }
  }

  async #drain(shard: DynamoDBRecord[]) {
    const { scheduler, dice } = this.#cloud
    while (shard.length > 0) {
      await scheduler.sleep(dice.between(0, dice.pick([100, 100, 5000])))
      const Records = shard.slice(0, 1 + dice.below(500))
      const handled = await this.#invoke((on) => on.events({ Records }, { awsRequestId: 'stream' }))
      if (handled && !this.#cloud.strikes('repeatedBatch')) shard.splice(0, Records.length)
    }
  }

  async #sweep() {
    const { engine, scheduler, dice } = this.#cloud
    for (await scheduler.sleep(dice.below(SWEEP_EVERY_MS)); this.#sweeping; await scheduler.sleep(SWEEP_EVERY_MS)) {
      this.#invoke((on) => on.sweep({}, { awsRequestId: 'sweep' }))
      if (dice.chance(0.3)) this.#cloud.count('expiredItems', await engine.expire())
    }
  }

  /** Answers whether the handler succeeded. */
  async #invoke(handle: (handlers: Handlers) => Promise<void>) {
    this.#running++
    try {
      return (await this.#instance().invoke((runtime) => handle(createHandlers(runtime, {})))) !== DIED
    } catch (error) {
      if (!isRefusal(error, 'overloaded')) this.#cloud.report('no crash', `a handler threw ${error.stack}`)
      return false
    } finally {
      this.#running--
    }
  }
}
