import {
  CreateTableCommand,
  DescribeTableCommand,
  DescribeTimeToLiveCommand,
  type TableDescription,
  UpdateTimeToLiveCommand,
} from '@aws-sdk/client-dynamodb'
import type { Runtime } from '../context.ts'

const POLL_MS = 200

/**
 * Creates the table if it is missing, also beside another process that does so. On AWS, infra/ does this instead.
 * Returns the ARN of its stream, if it has one that shows items before and after.
 */
export async function ensureTable({ table, clock }: Pick<Runtime, 'table' | 'clock'>): Promise<string | undefined> {
  const { client, name: TableName } = table
  const describe = async (): Promise<TableDescription | undefined> => {
    try {
      return (await client.send(new DescribeTableCommand({ TableName }))).Table
    } catch (error) {
      if ((error as Error).name === 'ResourceNotFoundException') return undefined
      throw error
    }
  }
  let described = await describe()
  if (!described) {
    await client
      .send(
        new CreateTableCommand({
          TableName,
          BillingMode: 'PAY_PER_REQUEST',
          AttributeDefinitions: [
            { AttributeName: 'pk', AttributeType: 'S' },
            { AttributeName: 'sk', AttributeType: 'S' },
          ],
          KeySchema: [
            { AttributeName: 'pk', KeyType: 'HASH' },
            { AttributeName: 'sk', KeyType: 'RANGE' },
          ],
          StreamSpecification: { StreamEnabled: true, StreamViewType: 'NEW_AND_OLD_IMAGES' },
        }),
      )
      .catch((error: Error) => {
        if (error.name !== 'ResourceInUseException') throw error
      })
  }
  // DynamoDB may not describe a table for a moment after it has accepted it.
  described ??= await describe()
  while (!described || described.TableStatus === 'CREATING') {
    await clock.sleep(POLL_MS)
    described = await describe()
  }
  await ensureExpiry(table)
  const { StreamEnabled, StreamViewType } = described.StreamSpecification ?? {}
  return StreamEnabled && StreamViewType === 'NEW_AND_OLD_IMAGES' ? described.LatestStreamArn : undefined
}

async function ensureExpiry({ client, name: TableName }: Runtime['table']): Promise<void> {
  const expires = async (): Promise<boolean> => {
    const { TimeToLiveDescription } = await client.send(new DescribeTimeToLiveCommand({ TableName }))
    return TimeToLiveDescription?.TimeToLiveStatus !== 'DISABLED'
  }
  if (await expires()) return
  const TimeToLiveSpecification = { Enabled: true, AttributeName: 'ttl' }
  await client.send(new UpdateTimeToLiveCommand({ TableName, TimeToLiveSpecification })).catch(async (error) => {
    if (!(await expires())) throw error
  })
}
