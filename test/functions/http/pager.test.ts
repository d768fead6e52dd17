import { expect, test } from 'vitest'
import { takePage } from '../../../functions/http/pager.ts'

const letters = { cursorOf: String, render: String }

test('a page ends before it outgrows an answer', async () => {
  const render = (letter) => letter.repeat(1_200_000)
  const page = await takePage('items', ['a', 'b', 'c', 'd'], { cursorOf: String, render })
  expect([page.items.length, page.next]).toEqual([2, 'b'])
})

test('a page holds one item, however large', async () => {
  expect(await takePage('items', ['a', 'b'], { ...letters, maxBytes: 1 })).toEqual({ items: ['a'], next: 'a' })
})

test('a last page that is full has no next, or the one that its route asks for', async () => {
  expect(await takePage('items', ['a', 'b'], { ...letters, limit: 2 })).toEqual({ items: ['a', 'b'] })
  expect(await takePage('items', ['a', 'b'], { ...letters, limit: 2, end: null })).toEqual({
    items: ['a', 'b'],
    next: null,
  })
})

test('a source in no order is paged in order of cursor', async () => {
  const page = await takePage('items', ['d', 'a', 'c', 'b'], { ...letters, limit: 2, sort: { after: 'a' } })
  expect(page).toEqual({ items: ['b', 'c'], next: 'c' })
})
