import { isDeepStrictEqual } from 'node:util'
import { desiredOf, rootsOf } from '../../agent/desired.ts'
import { Follower } from '../../client/follower.ts'
import { createContext } from '../../core/platform/context.ts'
import { isRefusal } from '../../core/platform/errors.ts'
import { answerSync } from '../../functions/native/hosts/sync.ts'
import type { Cloud } from './cloud.ts'
import { DIED, fleetOf } from './instance.ts'
import { ADMIN, HOSTS } from './workload/site.ts'

const options = { host: HOSTS[0], dhcp: {}, plugPorts: true }

/** One host follows differences as its agent would. Its requests meet the same weather as any, and answers get lost. */
export class FollowingHost {
  readonly #cloud: Cloud
  readonly #instance: ReturnType<typeof fleetOf>
  readonly #follower: Follower

  constructor(cloud: Cloud) {
    this.#cloud = cloud
    this.#instance = fleetOf(cloud, 2)
    this.#follower = this.#open(true)
  }

  /** Polls for as long as the work lasts. */
  async during(work: Promise<void>) {
    const { scheduler, dice } = this.#cloud
    let ended = false
    const poll = async () => {
      for (let pause = 20; !ended; pause = Math.min(pause * 1.3, 20_000)) {
        await this.#follower.sync({ host: {} }).catch(() => {})
        await scheduler.sleep(dice.between(0, 2 * pause))
      }
    }
    await Promise.all([poll(), work.finally(() => (ended = true))])
  }

  /** Once nothing changes any more, its copy must be what a full read gives. */
  async check() {
    const fresh = this.#open(false)
    await this.#follower.sync({ host: {} })
    await fresh.sync({})
    const [followed, read] = [this.#follower, fresh].map((follower) => desiredOf(follower, {}, options))
    for (const part of Object.keys(read).filter((each) => !isDeepStrictEqual(followed[each], read[each]))) {
      this.#cloud.report('following', `${part} is ${JSON.stringify(followed[part])}, not ${JSON.stringify(read[part])}`)
    }
  }

  #open(watch: boolean) {
    const cloud = this.#cloud
    const send = async (request) => {
      const answering = this.#instance().invoke((on) => answerSync(createContext(on, ADMIN), options.host, request))
      const answer = await answering.catch((error) => {
        if (!isRefusal(error)) cloud.report('no crash', `a sync threw ${error.stack}`)
        throw error
      })
      if (answer === DIED || cloud.strikes('lostAnswer')) throw new Error('No answer came.')
      return JSON.parse(JSON.stringify(answer))
    }
    const random = () => cloud.dice.between(0, 1)
    return new Follower({ roots: rootsOf(options), send, watch, now: cloud.scheduler.now, random })
  }
}
