import { beforeAll, expect, test } from 'vitest'
import { requireReady } from '../../infra/recovery.ts'
import { synthesize } from './synthesize.ts'

const arn = 'arn:aws:dynamodb:us-east-1:123456789012:table/berth-recovered'
const RECOVERED = {
  name: 'berth-recovered',
  arn,
  streamArn: `${arn}/stream/2`,
  streamEnabled: true,
  streamViewType: 'NEW_AND_OLD_IMAGES',
  ttl: { attributeName: 'ttl', enabled: true },
  pointInTimeRecovery: { enabled: true },
}

let stack: Awaited<ReturnType<typeof synthesize>>
beforeAll(async () => {
  const settings = { BERTH_AWS_RECOVERED_TABLE: RECOVERED.name, BERTH_AWS_DOMAIN: 'berth.example.com' }
  stack = await synthesize('production', { settings, existing: { [RECOVERED.name]: RECOVERED } })
})

test('functions, rights, stream readers and alarms all move to a recovered table, and the old one stays', () => {
  const { all, outputs } = stack
  expect(outputs.table).toBe(RECOVERED.name)
  expect(all('Function').map(({ inputs }) => inputs.environment.variables.BERTH_TABLE)).toEqual(
    Array(4).fill(RECOVERED.name),
  )
  expect(all('EventSourceMapping').map(({ inputs }) => inputs.eventSourceArn)).toEqual(
    Array(2).fill(RECOVERED.streamArn),
  )
  const own = all('MetricAlarm').filter(({ inputs }) => inputs.namespace === 'Berth')
  expect([...new Set(own.map(({ inputs }) => inputs.dimensions.Table))]).toEqual([RECOVERED.name])
  const old = all('Table').find(({ inputs }) => inputs.deletionProtectionEnabled)
  const policies = JSON.stringify(all('Role'))
  expect([policies.includes(arn), policies.includes(old.arn)]).toEqual([true, false])
})

test('a table as recovery leaves it is refused, with the commands that make it ready', () => {
  expect(() => requireReady({ name: 'bare' })).toThrow(
    /update-table --table-name bare.*update-time-to-live.*update-continuous-backups/s,
  )
  expect(() => requireReady({ ...RECOVERED, streamViewType: 'KEYS_ONLY' })).toThrow('NEW_AND_OLD_IMAGES')
})

test('a domain without a certificate gets one, and its records, through Route 53', () => {
  expect(stack.outputs.authUrl).toBe('https://berth.example.com/identity/v3')
  expect(stack.all('Certificate')[0].inputs.domainName).toBe('berth.example.com')
  expect(stack.all('Record').map(({ inputs }) => inputs.type)).toEqual(expect.arrayContaining(['A', 'CNAME']))
})
