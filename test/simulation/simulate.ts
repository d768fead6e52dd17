import { createContext } from '../../core/platform/context.ts'
import { ensureTable } from '../../core/platform/store/table.ts'
import { ownTasks, retryTask } from '../../core/platform/tasks/queue.ts'
import { Background, SWEEP_EVERY_MS } from './background.ts'
import { checkAnswers } from './checks/answers.ts'
import { checkCommits } from './checks/commits.ts'
import { checkEndState } from './checks/end-state.ts'
import { checkFeed } from './checks/feed.ts'
import { checkRefusals } from './checks/refusals.ts'
import { runClients } from './clients.ts'
import { Cloud } from './cloud.ts'
import { createDice } from './dice.ts'
import { FollowingHost } from './following.ts'
import type { Operation, Report, Violation } from './history.ts'
import { Instance, LONGEST_DELAY_MS } from './instance.ts'
import type { Plant } from './plants.ts'
import { Scheduler } from './scheduler.ts'
import { CALM, drawWeather } from './weather.ts'
import { ADMIN, buildSite } from './workload/site.ts'

/** Past the time to live of tombstones and idempotency records. */
const A_DAY_AND_MORE_MS = 25 * 3600_000
const MOST_SWEEPS_TO_SETTLE = 30

/** One run: builds a site, works on it in bad weather, lets it heal, and checks all that happened. */
export async function simulate(seed: number, { operations = 500, plant = undefined as Plant | undefined } = {}) {
  const violations: Violation[] = []
  const report: Report = (rule, detail) => void violations.push({ rule, detail })
  const history: Operation[] = []
  const [scheduler, dice] = [new Scheduler(), createDice(seed)]
  const cloud = new Cloud(scheduler, dice, report)
  const { runtime } = new Instance(cloud)
  const admin = () => createContext(runtime, ADMIN)

  /** Does what an operator would after a storm: waits, and retries the tasks that have failed. */
  async function heal(background: Background) {
    cloud.setWeather(CALM)
    await scheduler.sleep(LONGEST_DELAY_MS)
    let tasks = []
    for (let sweeps = 0; sweeps < MOST_SWEEPS_TO_SETTLE; sweeps++) {
      tasks = await ownTasks(admin())
      if (tasks.length === 0 && (await background.isIdle())) return
      for (const { id } of tasks.filter(({ state }) => state === 'failed')) {
        cloud.count('failedTasks')
        await retryTask(admin(), id)
      }
      await scheduler.sleep(dice.between(0.5, 1.5) * SWEEP_EVERY_MS)
    }
    report('settles', `work goes on: ${tasks.map(({ type, subject, lastError }) => `${type} ${subject} ${lastError}`)}`)
  }

  await cloud.open()
  const site = await scheduler.run(async () => {
    await ensureTable(runtime)
    const site = await buildSite(admin(), dice)
    const background = new Background(cloud)
    const host = new FollowingHost(cloud)
    cloud.plant = plant
    const days = dice.chance(0.2) ? 2 : 1
    for (let day = 1; day <= days; day++) {
      if (day > 1) scheduler.skip(A_DAY_AND_MORE_MS)
      cloud.setWeather({ ...drawWeather(dice), ...plant?.weather })
      await host.during(runClients(cloud, site, history, Math.ceil(operations / days)))
      await heal(background)
    }
    // A report may bring work back to the host.
    await host.during(scheduler.sleep(1))
    await heal(background)
    background.stopSweeping()
    await host.check()
    while (await site.follow(admin(), 1000));
    await checkEndState(admin(), report)
    return site
  })
  const [timeline, counts] = [cloud.timeline(), cloud.counts]
  checkCommits(timeline, history, report)
  checkAnswers(timeline, history, report)
  checkRefusals(timeline, history, report)
  checkFeed(timeline, site.events, report)
  return { history, timeline, events: site.events, violations, counts }
}
