import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

const TARGET = 'DynamoDBStreams_20120810.'

/**
 * DynamoDB Streams on loopback, over an engine's change log; other calls go on to the engine. It is as awkward as AWS
 * may be: two lines of shards, listed one to a page with the children first, and an empty batch before each full one.
 */
export async function standInStreams(engine) {
  const table = await engine.listen()
  const shard = (n, parent?) => ({ id: `shardId-${String(n).padStart(28, '0')}`, parent, records: [], trimmed: 0 })
  let shards = [shard(0), shard(1)]
  let open = [...shards]
  let [made, epoch, logged] = [2, 0, 0]
  let pulling = Promise.resolve()
  const pull = () => {
    pulling = pulling.then(async () => {
      for (const { sequence, record } of await engine.changes.read(logged, 1e6)) {
        const key = Buffer.from(JSON.stringify(record.dynamodb.Keys))
        open[key.reduce((sum, byte) => sum + byte) % 2].records.push(record)
        logged = sequence
      }
    })
    return pulling
  }
  const refuse = (type) => Promise.reject({ __type: `com.amazonaws.dynamodb.v20120810#${type}`, message: type })
  const named = (id) => shards.find((one) => one.id === id)

  const operations = {
    DescribeStream({ ExclusiveStartShardId }) {
      const order = shards.toReversed()
      const at = order.indexOf(named(ExclusiveStartShardId)) + 1
      const { id, parent } = order[at]
      const LastEvaluatedShardId = at + 1 < order.length ? id : undefined
      return { StreamDescription: { Shards: [{ ShardId: id, ParentShardId: parent }], LastEvaluatedShardId } }
    },
    GetShardIterator({ ShardId, ShardIteratorType, SequenceNumber }) {
      if (!named(ShardId)) return refuse('ResourceNotFoundException')
      const { records, trimmed } = named(ShardId)
      const after = records.findIndex(({ dynamodb }) => dynamodb.SequenceNumber === SequenceNumber)
      const at = { TRIM_HORIZON: trimmed, AFTER_SEQUENCE_NUMBER: after + 1 }[ShardIteratorType]
      return at < trimmed
        ? refuse('TrimmedDataAccessException')
        : { ShardIterator: JSON.stringify([ShardId, at, epoch]) }
    },
    GetRecords({ ShardIterator, Limit }) {
      const [id, at, issued, warm] = JSON.parse(ShardIterator)
      const one = named(id)
      if (!one) return refuse('ResourceNotFoundException')
      if (issued < epoch) return refuse('ExpiredIteratorException')
      if (at < one.trimmed) return refuse('TrimmedDataAccessException')
      const Records = warm ? one.records.slice(at, at + Limit) : []
      const ended = warm && !open.includes(one) && at + Records.length === one.records.length
      return { Records, NextShardIterator: ended ? undefined : JSON.stringify([id, at + Records.length, epoch, !warm]) }
    },
  }

  const streams = {
    calls: 0,
    denied: false,
    /** Closes the open shards, and gives each a child. */
    async rollOver() {
      await pull()
      open = open.map(({ id }) => shard(made++, id))
      shards.push(...open)
    },
    /** As if a day had passed. */
    async trim() {
      await pull()
      shards = [...open]
      for (const one of shards) one.trimmed = one.records.length
    },
    expireIterators: () => void epoch++,
  }

  const server = createServer(async (request, response) => {
    const [body, target] = [await text(request), String(request.headers['x-amz-target'])]
    const answer = (status, json) =>
      response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(json)
    if (!target.startsWith(TARGET)) {
      const passed = await fetch(table.url, { method: 'POST', headers: { 'x-amz-target': target }, body })
      return answer(passed.status, await passed.text())
    }
    streams.calls++
    await pull()
      .then(() =>
        streams.denied ? refuse('AccessDeniedException') : operations[target.slice(TARGET.length)](JSON.parse(body)),
      )
      .then(
        (value) => answer(200, JSON.stringify(value)),
        (error) => answer(400, JSON.stringify(error)),
      )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return Object.assign(streams, { url: `http://127.0.0.1:${server.address().port}` })
}
