import { expect, onTestFinished, test, vi } from 'vitest'
import { answeringInTime } from '../../../functions/http/last-answer.ts'

test('a request that would outlast its Lambda is a 503 with Retry-After, and no timer outlives an answer', async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const log = { warn: vi.fn() }
  const context = { awsRequestId: 'invocation-1', getRemainingTimeInMillis: () => 29_000 }
  const taking = (ms: number) =>
    answeringInTime({ log }, () => new Promise((resolve) => setTimeout(resolve, ms, { statusCode: 200 })))({}, context)

  const slow = taking(28_000)
  await vi.advanceTimersByTimeAsync(28_000)
  expect([await slow, vi.getTimerCount()]).toEqual([{ statusCode: 200 }, 0])

  const hanging = taking(34_000)
  await vi.advanceTimersByTimeAsync(28_900)
  expect(await hanging).toMatchObject({ statusCode: 503, headers: { 'retry-after': '1' } })
  expect(log.warn).toHaveBeenCalledExactlyOnceWith({ requestId: 'invocation-1' }, 'out of time')
})
