import { expect, test } from 'vitest'
import { createPort, createPorts, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { reacting } from '../../../core/platform/events/reactions.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { searchReaction } from '../../../core/search/indexing.ts'
import { openApi } from '../../support/api.ts'
import { plainNetwork } from '../../support/network.ts'
import { createSite, OTHER_PROJECT, PROJECT } from '../../support/shares.ts'
import { settle, sweep } from '../../support/worker.ts'
import { ADMIN, member } from '../../support/world.ts'
import { callsOf } from '../hosts/site.ts'

async function searchSite() {
  const site = await createSite()
  const { networkId } = await plainNetwork(site.as(), '10.0.0.0/16')
  const api = openApi(site.world)
  async function find(text: string, caller = member(PROJECT), options = {}) {
    await settle(site.world)
    return (await api.client(caller)).search.find(text, options)
  }
  const names = async (...query: Parameters<typeof find>) => (await find(...query)).ports.map(({ name }) => name)
  return { ...site, api, networkId, find, names, port: (name: string) => createPort(site.as(), { networkId, name }) }
}

test('a port or share is found by the beginning of any word of its name, in any case, or of its id', async () => {
  const site = await searchSite()
  const { id } = await site.port('web-01')
  for (const name of ['Old Web_02', 'cobweb', 'Überwachung 日本', 'a b c d e f g h i j']) await site.port(name)
  const share = await site.share(await site.network(), { name: 'Web logs' })
  const expected = {
    web: ['Old Web_02', 'web-01'],
    'WEB-01': ['web-01'],
    'web 0': ['Old Web_02', 'web-01'],
    '01': ['web-01'],
    über: ['Überwachung 日本'],
    日: ['Überwachung 日本'],
    'i j': ['a b c d e f g h i j'],
    eb: [],
    '#': [],
    [id.slice(0, 8).toUpperCase()]: ['web-01'],
    [id]: ['web-01'],
  }
  for (const [text, names] of Object.entries(expected)) expect(await site.names(text), text).toEqual(names)
  for (const text of ['LOG', share.id.slice(0, 8)])
    expect((await site.find(text)).shares).toMatchObject([{ id: share.id }])
  for (const text of ['web', id]) {
    expect(await site.find(text, member(OTHER_PROJECT))).toMatchObject({ ports: [], shares: [] })
    expect(await site.names(text, ADMIN)).toContain('web-01')
  }
})

test('the index follows a rename and a delete, and a MAC keeps its past holder', async () => {
  const site = await searchSite()
  const { id, mac, fixedIps } = await site.port('web-01')
  await site.names('web')
  await updatePort(site.as(), id, { name: 'db-01' })
  expect([await site.names('web'), await site.names('db')]).toEqual([[], ['db-01']])
  await deletePort(site.as(), id)
  expect((await site.find(mac)).past_holders).toMatchObject([{ name: 'db-01', addresses: [fixedIps[0].address] }])
  expect((await site.find(mac, member(OTHER_PROJECT))).past_holders).toEqual([])
  expect((await site.world.rows()).filter(({ pk }) => pk.startsWith('search'))).toEqual([])
})

test('a search reads no more among many ports, and says that it was cut', async () => {
  const site = await searchSite()
  const reads = []
  for (const count of [40, 160]) {
    await createPorts(
      site.as(),
      Array.from({ length: count }, (_, n) => ({ networkId: site.networkId, name: `web-${n}` })),
    )
    expect(await site.find('web', ADMIN, { limit: 3 })).toMatchObject({ ports: [{}, {}, {}], more: true })
    const calls = await callsOf(site.world, async () => (await site.api.client()).search.find('web', { limit: 3 }))
    reads.push(calls.reduce((sum, call) => sum + call.itemsRead, 0))
  }
  expect(reads[1]).toBeLessThanOrEqual(reads[0])
})

test('names from before there was an index are found once it has been migrated', async () => {
  const site = await searchSite()
  await site.port('one two three four five six')
  await settle(site.world)
  const indexed = (await site.world.rows()).filter(({ pk }) => pk.startsWith('search'))
  await transact(site.world.admin, (tx) => indexed.map((row) => tx.remove(row)))
  expect(await site.names('six')).toEqual([])
  await sweep(site.world)
  site.world.advance(6 * 60_000)
  await sweep(site.world)
  expect(await site.names('six')).toEqual(['one two three four five six'])
})

test('events are filtered by resource, type and actor, page by page back to the first', async () => {
  const site = await searchSite()
  const { id } = await site.port('db-01')
  for (let n = 0; n < 12; n++) {
    await createPort(site.world.admin, { networkId: site.networkId, name: `web-${n}` })
    if (n % 3 === 0) await settle(site.world)
  }
  await updatePort(site.world.admin, id, { description: 'new' })
  await settle(site.world)
  const { events } = await site.api.client()
  async function all(filters) {
    const found = []
    for (let before = ''; before !== null; ) {
      const page = await events.recentPage({ ...filters, before, limit: 2 })
      found.push(...page.events)
      before = page.next
    }
    return found
  }
  const ids = (list) => list.map((event) => event.id).sort()
  expect(ids(await all({}))).toEqual(ids((await events.page()).events))
  for (const resource of ['DB', id.slice(0, 8)]) {
    expect((await all({ resource })).map(({ type }) => type)).toEqual(['port.updated', 'port.created'])
  }
  expect(await all({ type: ['port.created'], user_id: ADMIN.userId })).toHaveLength(12)
})

test('a batch of the stream is indexed in parts, so that one which runs out of time repeats little', () => {
  const change = (id: number) => ({ id: `c${id}`, kind: 'port', after: { id: `p${id % 40}` } })
  const batches = reacting(searchReaction).batches(Array.from({ length: 80 }, (_, n) => change(n)))
  expect(batches.map((batch) => [batch.length, new Set(batch.map(({ after }) => after.id)).size])).toEqual([
    [30, 15],
    [30, 15],
    [20, 10],
  ])
})
