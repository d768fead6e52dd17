import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PutItemCommand } from '@aws-sdk/client-dynamodb'
import { expect, test } from 'vitest'
import { createNetwork } from '../../core/network/networks.ts'
import { encodeKey } from '../../core/platform/store/item.ts'
import { MODE_KEY } from '../../core/platform/store/mode.ts'
import { serve } from '../../local/serve.ts'
import { openApi } from '../support/api.ts'
import { scratchFolder } from '../support/server.ts'
import { ADMIN, createWorld } from '../support/world.ts'

const OPTIONS = { host: '127.0.0.1', port: 0, table: 'berth' }

test('a data folder of a newer format is refused by name, and nothing in it is touched', async () => {
  const data = scratchFolder()
  writeFileSync(join(data, 'format'), '2\r\n')
  await expect(serve({ ...OPTIONS, data })).rejects.toThrow(/has format 2; this Berth reads up to 1/)
  writeFileSync(join(data, 'format'), '')
  await expect(serve({ ...OPTIONS, data })).rejects.toThrow(/should hold the number/)
  expect(readdirSync(data)).toEqual(['format'])
})

test('a table that a newer release has marked is neither served nor written', async () => {
  const world = await createWorld()
  const token = await openApi(world).token(ADMIN)
  await world.runtime.table.client.send(
    new PutItemCommand({ TableName: 'berth', Item: { ...encodeKey(MODE_KEY), f: { N: '2' } } }),
  )
  const refusal = /table holds format 2; this Berth reads up to 1/
  const answer = await openApi(world, world.instance()).as(token).get('/v1/hosts')
  expect(answer).toMatchObject({ status: 503, body: { code: 'newer_format', detail: expect.stringMatching(refusal) } })
  await expect(createNetwork(world.as(ADMIN, world.instance()), {})).rejects.toThrow(refusal)
  const { url: endpoint } = await world.engine.listen()
  await expect(serve({ ...OPTIONS, data: scratchFolder(), dynamodbEndpoint: endpoint })).rejects.toThrow(refusal)
})
