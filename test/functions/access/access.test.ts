import { afterAll, describe, expect, test } from 'vitest'
import { openDeployment } from './deployment.ts'
import { OPERATORS, PRIVATE, projectsOf, SERVICES } from './population.ts'
import { CALLERS, type Row, titleOf, type Verdict, verdictFor } from './row.ts'
import { TABLE } from './table.ts'

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g
const STORED_SECRET = /passwordHash|secretHash|scrypt/
const PLANTED_SECRET = new RegExp(`(password|secret)\\\\?":\\\\?"(${PRIVATE}|${OPERATORS})`)

const site = await openDeployment()
afterAll(() => site.world.close())

/** What gives the owning projects away: their ids, those of all that they own, and the names that they chose. */
const owners = SERVICES.map((service) => projectsOf(service)[0])
const owned = (await site.world.rows()).filter(({ kind, data }) => kind && owners.includes(data?.projectId))
const marks = [PRIVATE, ...owners, ...new Set(owned.map(({ data }) => data.id).filter(Boolean))]
const marksIn = (text: string) => marks.filter((mark) => text.includes(mark))

function agrees(verdict: Verdict, { status, text }, row: Row) {
  if (typeof verdict === 'number') return status === verdict
  return {
    served: row.status ? status === row.status : status >= 200 && status < 300,
    sees: status === 200 && marksIn(text).length > 0,
    empty: status === 200 && /^\{"\w+":\[\]\}$/.test(text),
    refused: status === 403 || status === 404,
    blind: [200, 403, 404].includes(status),
  }[verdict]
}

describe.each(Object.entries(TABLE))('%s', (_, rows) => {
  test.each(rows.map((row) => [titleOf(row), row]))('%s', async (_, row) => {
    const faults: string[] = []
    for (const who of CALLERS) {
      await site.reset()
      const request = await site.prepare(row)
      const caller = site.caller(who, row.service)
      const mark = await site.mark()
      const answer = await site.send(caller, request)
      const fault = (what: string) =>
        faults.push(`${who} ${what}; the answer was ${answer.status} ${answer.text.slice(0, 200)}`)
      const verdict = verdictFor(who, row)
      if (verdict && !agrees(verdict, answer, row)) fault(`should be ${verdict}`)

      const changed = answer.status >= 400 ? await site.changed(mark) : []
      if (changed.length > 0) fault(`was refused, yet changed ${changed}`)
      if (who === 'observer') {
        const written = row.proves ? [] : await site.changed(mark)
        if (written.length > 0) fault(`changed ${written}`)
        if (PLANTED_SECRET.test(answer.text) || STORED_SECRET.test(answer.text)) fault('was shown a secret')
        if (['GET', 'HEAD'].includes(row.method)) continue
      }

      const isTheirs = who === 'admin' || (who === 'agent' && verdict === 'served' && row.policy.otherAgent !== verdict)
      const inProject = who === 'reader' || who === 'member' || row.proves
      const sent = JSON.stringify(request)
      const leaked = isTheirs || inProject ? [] : marksIn(answer.text).filter((mark) => !sent.includes(mark))
      if (leaked.length > 0) fault(`was shown the owner's ${leaked}`)
      if (!isTheirs && answer.text.includes(OPERATORS)) fault("was shown the operator's data")
      if (STORED_SECRET.test(answer.text) && !(who === 'admin' && row.dumpsSecrets)) fault('was shown a stored secret')

      if (who === 'outsider' && answer.status >= 400 && !row.revealsExistence) {
        const unknown = sent.replace(UUID, (id) => (marks.includes(id) ? `ffffffff${id.slice(8)}` : id))
        const { status } = unknown === sent ? answer : await site.send(caller, JSON.parse(unknown))
        if (status !== answer.status) fault(`can tell that it exists, as an unknown id gives ${status}`)
      }
    }
    expect(faults).toEqual([])
  })
})

test('the checks above can see a change, and an undoing leaves none', async () => {
  await site.reset()
  const before = await site.world.rows()
  await site.must(site.caller('member'), 'DELETE /network/v2.0/ports/{port}')
  expect(await site.changed(0)).toContainEqual(expect.stringContaining(site.names.port))
  await site.deliver()
  await site.reset()
  expect(await site.world.rows()).toEqual(before)
  expect(marks).toEqual(expect.arrayContaining([site.names.port, site.names.share, site.names['flat.vnic']]))
})
