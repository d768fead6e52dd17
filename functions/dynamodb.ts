import { DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb'

/** Without the last, a request that is late is only logged. */
export const TIMEOUTS = { connectionTimeout: 2000, requestTimeout: 5000, throwOnRequestTimeout: true } as const

/** A client for a table across a network. The store retries within the request's deadline, so the SDK must not. */
export function dynamoDbClient(config: DynamoDBClientConfig = {}): DynamoDBClient {
  return new DynamoDBClient({
    maxAttempts: 1,
    cacheMiddleware: true,
    requestHandler: TIMEOUTS,
    ...config,
  })
}
