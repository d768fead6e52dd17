import { expect, test } from 'vitest'
import { synthesize } from './synthesize.ts'

test('a stage that `sst dev` has left stops sweeping by itself, and has no alarms to pay for', async () => {
  const settings = { BERTH_AWS_SUBNETS: 'subnet-0123abcd', BERTH_AWS_SECURITY_GROUPS: 'sg-0123abcd' }
  const stack = await synthesize('personal', { dev: true, settings })
  const hoursLeft = (Date.parse(stack.all('Schedule')[0].inputs.endDate) - Date.now()) / 3600_000
  expect(hoursLeft).toBeCloseTo(12, 0)
  expect(stack.all('MetricAlarm')).toEqual([])
  expect(stack.all('Function').map(({ inputs }) => inputs.vpcConfig)).toEqual(Array(4).fill(undefined))
})
