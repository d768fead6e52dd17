import type { Moto } from './moto.ts'

/** The part of Lambda's filter language that the deployment uses: nested keys, literal values and `exists`. */
function matches(pattern, value): boolean {
  if (!Array.isArray(pattern)) return Object.entries(pattern).every(([key, inner]) => matches(inner, value?.[key]))
  return pattern.some((rule) => (rule.exists === undefined ? rule === value : rule.exists === (value !== undefined)))
}

/** An event source mapping, with the start, filters and batch size that it was deployed with. */
export async function openMapping(moto: Moto, StreamArn: string, mapping, invoke: (event: object) => Promise<unknown>) {
  const { StreamDescription } = await moto.call('streams', 'DescribeStream', { StreamArn })
  const [{ ShardId }] = StreamDescription.Shards
  const patterns = mapping.filterCriteria.filters.map(({ pattern }) => JSON.parse(pattern))
  let position: object = { ShardIteratorType: 'TRIM_HORIZON' }

  /** Hands the function what is new, or loses it, and answers how many records were read. */
  async function poll({ lose = false } = {}) {
    // A new iterator each time, because one of moto's sees nothing more once a transaction has been cancelled.
    const { ShardIterator } = await moto.call('streams', 'GetShardIterator', { StreamArn, ShardId, ...position })
    const { Records } = await moto.call('streams', 'GetRecords', { ShardIterator, Limit: 1000 })
    for (const { dynamodb } of Records) {
      // moto writes this as text, and Lambda as seconds.
      dynamodb.ApproximateCreationDateTime = Math.floor(Date.parse(`${dynamodb.ApproximateCreationDateTime}Z`) / 1000)
      position = { ShardIteratorType: 'AFTER_SEQUENCE_NUMBER', SequenceNumber: dynamodb.SequenceNumber }
    }
    const wanted = Records.filter((record) => patterns.some((pattern) => matches(pattern, record)))
    while (wanted.length > 0 && !lose) await invoke({ Records: wanted.splice(0, mapping.batchSize) })
    return Records.length
  }

  if (mapping.startingPosition === 'LATEST') await poll({ lose: true })
  return { poll }
}
