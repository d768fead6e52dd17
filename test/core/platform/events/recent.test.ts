import { expect, test } from 'vitest'
import { appendToFeed } from '../../../../core/platform/events/feed.ts'
import { openApi } from '../../../support/api.ts'
import { createWorld, member } from '../../../support/world.ts'

function posting(n: number, projectId: string) {
  const json = JSON.stringify({ id: `e${n}` })
  return { id: `e${n}`, at: n, projectId, full: json, forProject: json }
}

test('recent events come newest first, from every log that the caller may read', async () => {
  const world = await createWorld()
  const api = openApi(world)
  const ids = async (who, query: string) => (await who.get(`/v1/events/recent${query}`)).body.events.map(({ id }) => id)
  expect(await ids(api.admin, '')).toEqual([])

  for (let n = 0; n < 24; n += 2) await appendToFeed(world.admin, [posting(n, 'red'), posting(n + 1, `other${n % 5}`)])
  expect(await ids(api.admin, '?limit=4')).toEqual(['e23', 'e22', 'e21', 'e20'])
  expect(await ids(api.admin, '')).toEqual(Array.from({ length: 24 }, (_, n) => `e${23 - n}`))
  expect(await ids(api.as(member('red')), '?limit=3')).toEqual(['e22', 'e20', 'e18'])
  expect((await api.as(member('red')).get('/v1/events/recent?project_id=other0')).status).toBe(403)

  world.advance(400 * 24 * 3600_000)
  await appendToFeed(world.admin, [posting(30, 'red')])
  expect(await ids(api.admin, '')).toEqual(['e30'])
})
