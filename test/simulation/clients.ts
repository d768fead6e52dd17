import { createContext } from '../../core/platform/context.ts'
import { isRefusal } from '../../core/platform/errors.ts'
import type { Cloud } from './cloud.ts'
import { isOpen, type Operation } from './history.ts'
import { DIED, fleetOf } from './instance.ts'
import { bindingMoves } from './workload/bindings.ts'
import { importMoves } from './workload/imports.ts'
import { portMoves } from './workload/ports.ts'
import { securityMoves } from './workload/security.ts'
import { serviceMoves } from './workload/services.ts'
import { shareMoves } from './workload/shares.ts'
import { ADMIN, type Move, type Request, type Site } from './workload/site.ts'
import { topologyMoves } from './workload/topology.ts'

const MOVES: Record<string, Move> = {
  ...portMoves,
  ...topologyMoves,
  ...serviceMoves,
  ...shareMoves,
  ...importMoves,
  ...bindingMoves,
  ...securityMoves,
}

/** Sends `count` requests from several clients at once, and adds them to the history. */
export async function runClients(cloud: Cloud, site: Site, history: Operation[], count: number) {
  const { scheduler, dice } = cloud
  // The more instances there are, the longer each sits on its caches.
  const instance = fleetOf(cloud, cloud.plant?.instances ?? dice.pick([2, 3, 4, 5, 6, 12]))
  // Each run leans on other moves, and some on one of the areas that the usual mix seldom visits.
  const area = dice.pick([
    {},
    {},
    {},
    {},
    topologyMoves,
    serviceMoves,
    shareMoves,
    importMoves,
    bindingMoves,
    securityMoves,
  ])
  const moves = Object.entries(MOVES).map(([type, { weight, plan }]) => {
    const stress = 30 * (cloud.plant?.moves?.filter((move) => move === type).length ?? 0) || (type in area ? 4 : 1)
    return { type, plan, weight: weight * stress * dice.pick([0.3, 1, 1, 3]) }
  })
  let left = count
  let lullUntil = 0

  async function send(type: string, { run, byTenant, ...asked }: Request, key?: string, first?: Operation) {
    const start = scheduler.moment()
    const caller = byTenant ? site.tenant : ADMIN
    const requestId = `req-${start}`
    const idempotency = key === undefined ? undefined : { key, fingerprint: type }
    let [outcome, saw] = ['ok', []]
    try {
      const answer = await instance().invoke(async (on) => run(createContext(on, caller, { requestId, idempotency })))
      if (answer === DIED) outcome = 'died'
      else saw = answer ?? []
    } catch (error) {
      outcome = isRefusal(error) ? error.code : 'died'
      if (!isRefusal(error)) cloud.report('no crash', `${type} ${requestId} threw ${error.stack}`)
    }
    const operation = { ...asked, type, requestId, start, since: first?.since ?? start, outcome, saw }
    history.push({ ...operation, end: scheduler.moment() })
    return history[history.length - 1]
  }

  async function client() {
    while (left > 0) {
      const { type, plan } = dice.weighted(moves)
      const request = plan(site, dice)
      if (!request) continue
      left--
      const key = request.creates && dice.chance(0.5) ? request.creates.names[0] : undefined
      let last = await send(type, request, key)
      while (key && left > 0 && dice.chance(isOpen(last) ? 0.9 : 0.1)) {
        left--
        last = await send(type, request, key, last)
      }
      // Lulls let leases run out and the sweeper come by while there is still work to race with.
      if (dice.chance(0.005)) lullUntil = scheduler.elapsed + dice.between(0, 70_000)
      await scheduler.sleep(Math.max(0, lullUntil - scheduler.elapsed) + dice.between(0, 20))
    }
  }

  await Promise.all(Array.from({ length: 3 + dice.below(6) }, client))
}
