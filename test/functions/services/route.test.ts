import { expect, test } from 'vitest'
import { listRoute } from '../../../functions/services/route.ts'

test('a list goes on past a page from which rendering left items out', async () => {
  const stored = async function* (_kit, _project, { after = '' }) {
    yield* ['a', 'b', 'c'].filter((id) => id > after).map((id) => ({ id }))
  }
  const { handle } = listRoute('things', stored, (things) => things.filter(({ id }) => id !== 'b'))
  expect(await handle({}, { query: { limit: '2' } })).toEqual({ things: [{ id: 'a' }], next: 'b' })
  expect(await handle({}, { query: { limit: '2', after: 'b' } })).toEqual({ things: [{ id: 'c' }], next: null })
})
