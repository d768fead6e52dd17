import { beforeAll, expect, test } from 'vitest'
import { METRIC_NAMESPACE } from '../../functions/events/metrics.ts'
import { synthesize } from './synthesize.ts'

let stack: Awaited<ReturnType<typeof synthesize>>
beforeAll(async () => {
  stack = await synthesize('production')
})

const named = (type: string, part: string) => stack.all(type).find(({ name }) => name.includes(part))
const grants = (part: string) => {
  const role = stack.all('Role').find(({ name }) => name.includes(part) && name.match(/(Function|Handler)Role$/))
  return role.inputs.inlinePolicies.flatMap(({ policy }) => JSON.parse(policy).Statement)
}
const actions = (part: string) => grants(part).flatMap((grant) => grant.actions)
const ITEM_ACTIONS = [
  'GetItem',
  'BatchGetItem',
  'Query',
  'PutItem',
  'UpdateItem',
  'DeleteItem',
  'ConditionCheckItem',
].map((action) => `dynamodb:${action}`)
const STREAM_ACTIONS = ['DescribeStream', 'GetRecords', 'GetShardIterator', 'ListStreams'].map(
  (action) => `dynamodb:${action}`,
)

test('the table has a stream, TTL and recovery, no index, and cannot be deleted', () => {
  const [table, ...others] = stack.all('Table')
  expect(others).toEqual([])
  expect(table.inputs).toMatchObject({
    hashKey: 'pk',
    rangeKey: 'sk',
    billingMode: 'PAY_PER_REQUEST',
    streamViewType: 'NEW_AND_OLD_IMAGES',
    ttl: { attributeName: 'ttl', enabled: true },
    pointInTimeRecovery: { enabled: true },
    deletionProtectionEnabled: true,
    globalSecondaryIndexes: [],
    localSecondaryIndexes: [],
  })
  expect(stack.app).toMatchObject({ removal: 'retain', protect: true })
})

test('each handler exists, is minified, and bundles nothing of the local engine', () => {
  expect(stack.builds.map(({ handler }) => handler).sort()).toEqual([
    'functions/api.handler',
    'functions/stream.handler',
    'functions/stream.tasks',
    'functions/sweep.handler',
  ])
  for (const build of stack.builds) {
    expect(build).toMatchObject({ exported: true, runtime: 'nodejs24.x', properties: { minify: true } })
    expect(build.inputs.filter((path) => /^(local|agent|cli)\/|dynalite/.test(path))).toEqual([])
  }
})

test('each function may do what it needs, on its own resources, and no more', () => {
  expect(actions('ApiRoute').sort()).toEqual([...ITEM_ACTIONS, 'dynamodb:Scan'].sort())
  expect(actions('Sweep').sort()).toEqual([...ITEM_ACTIONS, 'events:PutEvents'].sort())
  for (const subscriber of ['TableSubscriberEvents', 'TableSubscriberTasks']) {
    expect(actions(subscriber).sort()).toEqual([...ITEM_ACTIONS, ...STREAM_ACTIONS, 'events:PutEvents'].sort())
  }
  const [table] = stack.all('Table')
  const own = [table.arn, `${table.arn}/stream/1`, stack.all('EventBus')[0].arn]
  for (const part of ['ApiRoute', 'Sweep', 'TableSubscriberEvents', 'TableSubscriberTasks']) {
    expect(own).toEqual(expect.arrayContaining(grants(part).flatMap((grant) => grant.resources)))
  }
})

test('only the API gets the secrets, and never as plain environment', () => {
  for (const { handler, links } of stack.builds) {
    const secrets = Object.keys(links ?? {}).filter((name) => name !== 'App')
    expect(secrets.sort()).toEqual(handler === 'functions/api.handler' ? ['AdminPassword', 'TokenKey'] : [])
  }
  for (const { inputs } of stack.all('Function')) {
    expect(inputs.environment.variables.BERTH_TABLE).toBe(stack.all('Table')[0].inputs.name)
    expect(JSON.stringify(inputs.environment)).not.toMatch(/the token key|the admin password/)
  }
})

test('the API sends every path to one function, and lets no other origin in', () => {
  expect(stack.all('Route').map(({ inputs }) => inputs.routeKey)).toEqual(['$default'])
  expect(stack.all('Api')[0].inputs.corsConfiguration?.allowOrigins ?? []).toEqual([])
  expect(named('Function', 'ApiRoute').inputs.timeout).toBeLessThan(30)
})

test('events are read from the start of the stream and never dropped; tasks have a reader of their own', () => {
  const events = named('EventSourceMapping', 'Events').inputs
  expect(events).toMatchObject({ startingPosition: 'TRIM_HORIZON' })
  expect(events.maximumRetryAttempts).toBeUndefined()
  const [{ pattern }] = named('EventSourceMapping', 'Tasks').inputs.filterCriteria.filters
  expect(JSON.parse(pattern)).toEqual({ dynamodb: { NewImage: { kind: { S: ['task'] } } } })
  expect(stack.all('Schedule').map(({ inputs }) => inputs.scheduleExpression)).toEqual(['rate(1 minute)'])
})

test('5xx, stream lag, dead letters and work that fails, never ends or never starts each ring an alarm', () => {
  const alarms = stack.all('MetricAlarm').map(({ inputs }) => inputs)
  expect(alarms.map(({ namespace, metricName }) => `${namespace} ${metricName}`).sort()).toEqual([
    'AWS/ApiGateway 5xx',
    'AWS/Lambda IteratorAge',
    `${METRIC_NAMESPACE} DeadLetters`,
    `${METRIC_NAMESPACE} FailedSweeps`,
    `${METRIC_NAMESPACE} FailedTasks`,
    `${METRIC_NAMESPACE} OverdueTasks`,
    `${METRIC_NAMESPACE} StuckTasks`,
  ])
  for (const alarm of alarms) expect(alarm.alarmActions).toEqual([stack.all('Topic')[0].arn])
})

test('without settings it is public, at the address of the API, and sweeps for ever', () => {
  expect(stack.outputs.authUrl).toBe('https://api.invalid/identity/v3')
  expect(stack.all('DomainName')).toEqual([])
  expect(stack.all('Function').filter(({ inputs }) => inputs.vpcConfig)).toEqual([])
  expect(stack.all('Table')[0].inputs.warmThroughput).toBeUndefined()
  expect(stack.all('Schedule')[0].inputs.endDate).toBeUndefined()
})
