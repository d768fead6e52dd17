import { DescribeTimeToLiveCommand } from '@aws-sdk/client-dynamodb'
import { expect, test } from 'vitest'
import { ensureTable } from '../../../../core/platform/store/table.ts'
import { createWorld } from '../../../support/world.ts'

test('several servers that start together on a new table all find it ready', async () => {
  const { engine, runtime } = await createWorld()
  const refusals = new Set<string>()
  engine.observe(({ operation, outcome }) => outcome !== 'ok' && refusals.add(operation))
  const table = { ...runtime.table, name: 'new' }
  await Promise.all([1, 2, 3].map(() => ensureTable({ ...runtime, table })))
  expect([...refusals]).toEqual(expect.arrayContaining(['CreateTable', 'UpdateTimeToLive']))
  const { TimeToLiveDescription } = await table.client.send(new DescribeTimeToLiveCommand({ TableName: 'new' }))
  expect(TimeToLiveDescription).toEqual({ AttributeName: 'ttl', TimeToLiveStatus: 'ENABLED' })
})
