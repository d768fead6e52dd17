import { expect, test } from 'vitest'
import { pauseMs } from '../../agent/pace.ts'
import { withinLimits } from '../../agent/poller.ts'

const quiet = { chosenMs: null, heartbeatMs: 20_000, prompt: false, failures: 0 }

test('a quiet host asks under three times a minute, and one that serves leases in under 3 s', () => {
  expect(pauseMs(quiet, 0)).toBeGreaterThan(20_000)
  expect(pauseMs({ ...quiet, prompt: true }, 1)).toBeLessThan(3000)
})

test('a chosen interval cannot make the host silent', () => {
  expect(pauseMs({ ...quiet, chosenMs: 3600_000 }, 1)).toBeLessThan(25_000)
})

test('failures lengthen the pause, at random, but two in a row do not make the host silent', () => {
  const after = (failures, chance) => pauseMs({ ...quiet, prompt: true, failures }, chance)
  expect([1, 2, 3, 9].map((failures) => after(failures, 1))).toEqual([5000, 10_000, 20_000, 20_000])
  expect(after(3, 0)).toBe(12_000)
  const worst = [0, 1, 2].map((failures) => pauseMs({ ...quiet, failures }, 1))
  expect(worst.reduce((sum, pause) => sum + pause)).toBeLessThan(75_000)
})

test('more problems than a request takes are counted in the last one', () => {
  const sent = withinLimits(new Map(Array.from({ length: 150 }, (_, n) => [`unit-${n}`, 'x'.repeat(999)])))
  expect(sent).toHaveLength(100)
  expect(sent[0].reason).toHaveLength(400)
  expect(sent[99].reason).toMatch(/^51 more units fail/)
})
