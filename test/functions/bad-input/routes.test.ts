import fc from 'fast-check'
import { afterAll, describe, expect, test } from 'vitest'
import { NEWEST, VERSION_HEADER } from '../../../contract/manila/microversions.ts'
import { check } from '../../../core/operations/check/check.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { ADMIN } from '../../support/world.ts'
import { openDeployment, type Request } from '../access/deployment.ts'
import { titleOf } from '../access/row.ts'
import { ROWS, TABLE } from '../access/table.ts'
import { messageOf } from './error-forms.ts'
import { mutations } from './mutations.ts'
import { ROUNDS, SEED } from './values.ts'

/** Far below what Lambda can answer with, however much of the request a message quotes. */
const LARGEST_ERROR = 64 * 1024

const site = await openDeployment()
const ids = Object.values(site.names).filter((name) => /^[\da-f-]{32,36}$/.test(name))
const counts = { sent: 0, refused: 0, stored: 0 }
afterAll(() => {
  if (ROUNDS > 1) console.info(counts)
  return site.world.close()
})

const collectionOf = (path: string) => /^\/(?:v1|services\/v1\/\w+|\w+\/v[\d.]+)\/[\w-]+/.exec(path)?.[0]

/** What agents poll, which shows the data of every project. */
const POLLED = ['dhcp', 'dhcp/{dhcpServer}/leases', 'plumbing', 'storage'].map((part) => `/v1/hosts/h1/${part}`)

/** A service's network is built in steps, and undone if a later one is refused. That leaves its bookkeeping behind. */
const BUILDS = /^\/services\/.*\/(networks|floating_pools|wires)$/
const TRACES = /^(tombstone#|usage#|services newest-network)/

/** Subnets on several networks are staged a network at a time. Undoing that leaves a higher epoch, which nobody sees. */
const isEpochOfBulk = (row, key: string) => Array.isArray(row.body?.subnets) && /^topology#\S+ root$/.test(key)

/** An agent's report that a task has failed is logged as an error. */
const REPORTS_FAILURE = /\/fail(\?|$)/

function logged(expected: boolean) {
  return site.world.logged
    .filter(({ level, message }) => level === 'error' && !(expected && message === 'task failed'))
    .map(({ message, fields }) => `${message}: ${fields.err?.stack?.slice(0, 400)}`)
}

/** What is wrong with the deployment, now that it has stored something odd. */
async function aftermath(request: Request, answer) {
  const faults = []
  await site.deliver()
  const collection = collectionOf(request.path)
  const lists = ROWS.filter(
    ({ method, path }) => method === 'GET' && [collection, `${collection}/detail`].includes(path.split('?')[0]),
  )
  const made = request.method === 'POST' && request.path === collection && Object.values(answer.body ?? {})[0]?.id
  // A default VNIC is managed through its project's service.
  const home = collection === '/v1/vnics' ? '/services/v1/vlan/vnics' : collection
  const calls = [
    ...[...lists.slice(0, 2).map(({ path }) => path), ...POLLED].map((path) => ['GET', site.fill(path)]),
    ['GET', '/v1/events/recent?limit=5'],
    ...(made ? ['GET', 'DELETE'].map((method) => [method, `${home}/${made}`]) : []),
  ]
  for (const [method, path] of calls) {
    const { status, text } = await site.send(ADMIN, { method, path, headers: { [VERSION_HEADER]: NEWEST } })
    // The request may have taken away the admin's rights or the host, but nothing excuses a fault.
    const excused = [401, 403, 404].includes(status) && !(made && path.endsWith(made))
    if (status >= 300 && !excused) faults.push(`then ${method} ${path} answered ${status} ${text.slice(0, 200)}`)
  }
  await site.deliver()
  const stuck = (await ownTasks(site.world.admin)).filter(
    ({ lastError, type }) => lastError || type === 'event.deliver',
  )
  // The deployment has one dead letter of its own.
  if (stuck.length > 1) faults.push(`left tasks: ${stuck.map(({ type, lastError }) => `${type} ${lastError}`)}`)
  return [...faults, ...check(await site.world.rows()).map(({ message }) => `left damage: ${message}`)]
}

describe.each(Object.entries(TABLE))('%s', (_, rows) => {
  const served = rows.filter(
    ({ status, policy }) => status !== 501 && Object.values(policy).some((verdict) => /served|sees/.test(verdict)),
  )
  test.each(served.map((row) => [titleOf(row), row]))('%s', { timeout: 120_000 * ROUNDS }, async (_, row) => {
    const caller = site.caller(/served|sees/.test(row.policy.member) ? 'member' : 'admin', row.service)
    await site.reset()
    const size = JSON.stringify(row.body)?.split(',').length ?? 0
    const numRuns = ROUNDS * (1 + Math.min(size, 8))
    const seed = SEED * 10_000 + ROWS.indexOf(row)
    const faults = []

    const requests = fc.sample(fc.noBias(mutations(await site.prepare(row), ids)), { seed, numRuns })
    for (const request of requests) {
      const mark = await site.mark()
      const answer = await site.send(caller, request)
      const changed = await site.changed(mark)
      const found = []
      if (answer.status >= 400) {
        if (answer.status >= 500 && answer.status !== 501) found.push('is a fault')
        if (!messageOf(request.path, answer)) found.push("is not in the dialect's form")
        if (answer.text.length > LARGEST_ERROR) found.push(`has ${answer.text.length} characters`)
        const left = changed.filter((key) => !(BUILDS.test(row.path) && TRACES.test(key)) && !isEpochOfBulk(row, key))
        if (left.length > 0) found.push(`changed ${left.slice(0, 5)}`)
      } else if (changed.length > 0 && !row.given) {
        found.push(...(await aftermath(request, answer)))
        counts.stored++
      }
      found.push(...logged(REPORTS_FAILURE.test(request.path)))
      counts.sent++
      counts.refused += Number(answer.status >= 400)
      if (found.length > 0) {
        const sent = JSON.stringify(request)
          .replace(/(.{1,8}?)\1{20,}/g, '$1…')
          .slice(0, 700)
        faults.push(`${answer.status} ${found.slice(0, 3).join('; ')} <- ${sent}`)
      }
      if (found.length > 0 || (await site.mark()) > mark) {
        await site.reset()
        await site.prepare(row)
      }
    }
    expect(faults).toEqual([])
    expect(Object.keys(Object.prototype)).toEqual([])
  })
})
