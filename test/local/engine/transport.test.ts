import { DynamoDB } from '@aws-sdk/client-dynamodb'
import { expect, onTestFinished, test } from 'vitest'
import { add, key, TableName } from './schema.ts'
import { openTable } from './table.ts'

test('over HTTP a lost answer drops the connection, and the retry of the SDK counts once', async () => {
  const { engine } = await openTable()
  const { url } = await engine.listen()
  const credentials = { accessKeyId: 'local', secretAccessKey: 'local' }
  const client = new DynamoDB({ endpoint: url, region: 'us-east-1', credentials, maxAttempts: 2 })
  onTestFinished(() => client.destroy())
  const faults = ['lostAnswer']
  engine.faults = () => faults.pop()

  expect((await client.transactWriteItems({ TransactItems: [add('é')] })).$metadata.attempts).toBe(2)
  expect((await client.getItem({ TableName, Key: key('é') })).Item).toEqual({ ...key('é'), n: { N: '1' } })
})

test('a port in use is an error, and closing the engine frees it', async () => {
  const [first, second] = [await openTable(), await openTable()]
  const { url } = await first.engine.listen()
  const port = Number(new URL(url).port)
  await expect(second.engine.listen(port)).rejects.toMatchObject({ code: 'EADDRINUSE' })
  await first.engine.close()
  expect((await second.engine.listen(port)).url).toBe(url)
  await expect(first.get('a')).rejects.toThrow('The engine is closed')
})
