import { DynamoDBStreamsClient } from '@aws-sdk/client-dynamodb-streams'
import type { Runtime } from '../core/platform/context.ts'
import { dynamoDbClient, TIMEOUTS } from '../functions/dynamodb.ts'
import { listShards, type Stream } from './stream/shards.ts'

export interface OutsideTable {
  readonly table: Runtime['table']
  /** Answers nothing if the endpoint does not serve streams. */
  streamAt(arn: string): Promise<Stream | undefined>
  close(): Promise<void>
}

/** Clients for a table on AWS, or in an emulator. */
export function connect(endpoint: string, name: string): OutsideTable {
  const { hostname } = new URL(endpoint)
  const { AWS_REGION, AWS_ACCESS_KEY_ID, AWS_PROFILE } = process.env
  const onAws = /\.(amazonaws\.com(\.cn)?|aws)$/.test(hostname)
  // An emulator takes any credentials. Left without, the SDK would go looking for some on the network.
  const dummy = !onAws && !AWS_ACCESS_KEY_ID && !AWS_PROFILE
  const shared = {
    region: /(?:^|\.)dynamodb(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(hostname)?.[1] ?? AWS_REGION ?? 'us-east-1',
    ...(dummy && { credentials: { accessKeyId: 'local', secretAccessKey: 'local' } }),
  }
  const client = dynamoDbClient({ ...shared, endpoint })
  // AWS serves streams from a host of their own, which the SDK finds by the region.
  const streams = new DynamoDBStreamsClient({ ...shared, ...(!onAws && { endpoint }), requestHandler: TIMEOUTS })
  return {
    table: { client, name },
    async streamAt(arn) {
      const stream = { client: streams, arn }
      try {
        await listShards(stream)
        return stream
      } catch (cause) {
        const { name: type, message } = cause as Error
        if (type === 'UnknownOperationException') return undefined
        throw new Error(`its stream cannot be read (${message}). If another reads it, add --no-events.`, { cause })
      }
    },
    async close() {
      client.destroy()
      streams.destroy()
    },
  }
}
