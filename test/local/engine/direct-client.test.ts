import { GetItemCommand, PutItemCommand, TransactWriteItemsCommand } from '@aws-sdk/client-dynamodb'
import { expect, onTestFinished, test } from 'vitest'
import { ensureTable } from '../../../core/platform/store/table.ts'
import { systemClock } from '../../../core/platform/system.ts'
import { openEngine } from '../../../local/engine/engine.ts'

const TableName = 'berth'
const Key = { pk: { S: 'a' }, sk: { S: 'b' } }

async function open(options = {}) {
  const engine = await openEngine(options)
  onTestFinished(() => engine.close())
  await ensureTable({ table: { client: engine.directClient(), name: TableName }, clock: systemClock })
  return engine
}

test('the direct client gives the answers and errors that the SDK gives', async () => {
  const transcripts = []
  for (const kind of ['client', 'directClient']) {
    const engine = await open()
    const client = engine[kind]()
    const send = (command) =>
      client.send(command).then(
        ({ $metadata: _, ...answer }) => answer,
        ({ name, message, CancellationReasons, $metadata }) => [
          name,
          message,
          CancellationReasons,
          $metadata.httpStatusCode,
        ],
      )
    const put = { TableName, Item: { ...Key, n: { N: '1' } }, ConditionExpression: 'attribute_not_exists(pk)' }
    const create = new TransactWriteItemsCommand({ TransactItems: [{ Put: put }] })
    const get = new GetItemCommand({ TableName, Key })
    const transcript = [
      await send(create),
      await send(create),
      await send(get),
      await send(new GetItemCommand({ TableName, Key: {} })),
    ]
    for (const fault of ['throttle', 'serverError']) {
      engine.faults = () => fault
      transcript.push(await send(get))
    }
    transcripts.push(transcript)
  }
  expect(transcripts[1]).toEqual(transcripts[0])
  expect(transcripts[0].map((each) => each[0])).toEqual([
    undefined,
    'TransactionCanceledException',
    undefined,
    'ValidationException',
    'ThrottlingException',
    'InternalServerError',
  ])
})

test('a filter keeps other changes out of the log', async () => {
  const engine = await open({ streamed: (item) => item?.kind !== undefined })
  for (const Item of [Key, { ...Key, kind: { S: 'port' } }])
    await engine.client().send(new PutItemCommand({ TableName, Item }))
  expect((await engine.changes.read(0, 10)).map(({ record }) => record.eventName)).toEqual(['MODIFY'])
})
