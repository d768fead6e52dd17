import { createHash } from 'node:crypto'
import { brotliCompressSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { packInParts, unpack } from '../../../../core/platform/store/blob.ts'
import { firstAnswer } from '../../../../core/platform/store/idempotency.ts'
import { transact } from '../../../../core/platform/store/transaction.ts'
import { createWorld } from '../../../support/world.ts'

test('a large value is cut into parts that each fit a row, and reads back whole', () => {
  const value = createHash('shake256', { outputLength: 400_000 }).digest('base64')
  const parts = packInParts(JSON.stringify(value))
  expect(parts.map((part) => part.length <= 380_000)).toEqual([true, true])
  expect(unpack(parts.join(''))).toBe(value)
})

test('a long first answer that release 0.1.0 stored with Brotli is still read', async () => {
  const { admin } = await createWorld()
  const result = 'long '.repeat(2000)
  const packed = brotliCompressSync(JSON.stringify(result)).toString('base64')
  await transact(admin, (tx) => {
    tx.overwrite({ pk: 'receipt#k', sk: 'receipt' }, { fingerprint: 'f', parts: 2 })
    tx.overwrite({ pk: 'receipt#k', sk: 'part#0' }, packed.slice(0, 10))
    tx.overwrite({ pk: 'receipt#k', sk: 'part#1' }, packed.slice(10))
  })
  expect(await firstAnswer({ ...admin, idempotency: { key: 'k', fingerprint: 'f' } })).toEqual({ result })
})
