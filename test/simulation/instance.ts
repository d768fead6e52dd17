import { DOMAINS } from '../../core/domains.ts'
import type { Runtime } from '../../core/platform/context.ts'
import { isRefusal } from '../../core/platform/errors.ts'
import { directClient } from '../../local/engine/direct-client.ts'
import type { Answer } from '../../local/engine/transport.ts'
import { OpenStack } from '../../openstack/cloud.ts'
import { seededRandom } from '../support/random.ts'
import { slowDriver } from '../support/slow-driver.ts'
import type { Cloud } from './cloud.ts'

/** As in functions/dynamodb.ts. */
const REQUEST_TIMEOUT_MS = 5000
export const LONGEST_DELAY_MS = 90_000

export const DIED = Symbol('died')

/** How a task says that it must wait for other work. */
const EXPECTED_FAILURE = /still holds on to|did not finish in time/

/** One Lambda sandbox: its own caches, clock and randomness, and its own unreliable line to the table. */
export class Instance {
  readonly runtime: Runtime
  alive = true
  readonly #cloud: Cloud
  readonly #mourners = new Set<(death: typeof DIED) => void>()
  #cutOffUntil = 0

  constructor(cloud: Cloud) {
    const { scheduler, dice } = cloud
    const drift = dice.between(-1, 1)
    const logged = ({ err }: { err?: Error }, message: string) => {
      if (err && !isRefusal(err) && !EXPECTED_FAILURE.test(String(err))) {
        cloud.report('no crash', `${message}: ${err.stack ?? err}`)
      }
    }
    this.#cloud = cloud
    this.runtime = {
      table: {
        name: 'berth',
        client: directClient((operation, request) => this.#send(operation, request)),
      },
      clock: { now: () => scheduler.now() + Math.round(drift * cloud.weather.skewMs), sleep: scheduler.sleep },
      random: seededRandom(dice.seed()),
      log: { info() {}, warn: logged, error: logged },
      modules: [slowDriver],
      domains: DOMAINS,
      openstack: new OpenStack(),
    }
  }

  /** The work's result, unless the instance dies first. */
  invoke<T>(work: (runtime: Runtime) => Promise<T>): Promise<T | typeof DIED> {
    return new Promise((resolve, reject) => {
      this.#mourners.add(resolve)
      work(this.runtime)
        .then(resolve, reject)
        .finally(() => this.#mourners.delete(resolve))
    })
  }

  async #send(operation: string, request: object) {
    const sent = JSON.stringify(request)
    await this.#whileAlive()
    const { status, body } = await this.#exchange(operation, sent).finally(() => this.#afterCall())
    return { status, body: JSON.parse(body) }
  }

  async #exchange(operation: string, body: string): Promise<Answer> {
    const cloud = this.#cloud
    const { scheduler, dice } = cloud
    if (cloud.strikes('outage')) this.#cutOffUntil = scheduler.elapsed + dice.between(0, 30_000)
    if (scheduler.elapsed < this.#cutOffUntil && cloud.weather.outage > 0) return this.#timeOut()
    if (operation === 'TransactWriteItems' && cloud.strikes('lateRequest')) {
      const dropped = dice.chance(0.7)
      const delay = dice.between(0, dice.pick([30, 300, 10_000, LONGEST_DELAY_MS]))
      scheduler.sleep(delay).then(() => cloud.serve(operation, body))
      if (dropped) throw connectionReset()
      return this.#timeOut()
    }
    const failing = cloud.strikes('serverError')
    const answer = failing && dice.chance(0.5) ? undefined : await cloud.serve(operation, body)
    if (cloud.strikes('lostAnswer')) throw connectionReset()
    return answer && !failing ? answer : { status: 500, body: '{"__type":"InternalServerError"}' }
  }

  async #timeOut(): Promise<never> {
    await this.#cloud.scheduler.sleep(REQUEST_TIMEOUT_MS)
    throw Object.assign(new Error('The request timed out'), { name: 'TimeoutError' })
  }

  async #afterCall() {
    const cloud = this.#cloud
    const { scheduler, dice } = cloud
    if (this.alive && cloud.strikes('death')) {
      this.alive = false
      for (const mourn of this.#mourners) mourn(DIED)
    }
    if (cloud.strikes('stall')) await scheduler.sleep(dice.between(0, dice.pick([8000, LONGEST_DELAY_MS])))
    else if (dice.chance(0.2)) await scheduler.sleep(dice.between(0, 10))
    await this.#whileAlive()
  }

  /** A dead instance runs no `catch` and no `finally`: its calls just never return. */
  #whileAlive() {
    return this.alive ? undefined : new Promise<never>(() => {})
  }
}

function connectionReset() {
  return Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' })
}

/** Picks one of a few instances. One that has died is replaced by a cold one. */
export function fleetOf(cloud: Cloud, size: number): () => Instance {
  const instances: Instance[] = []
  return () => {
    const n = cloud.dice.below(size)
    if (!instances[n]?.alive) instances[n] = new Instance(cloud)
    return instances[n]
  }
}
