import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { FAILURES_PER_ACCOUNT, FAILURES_PER_SOURCE, limited, WINDOW_MS } from '../../../core/identity/attempts.ts'
import { identityError } from '../../../core/identity/errors.ts'
import { byPassword, createKeystone } from '../../functions/keystone/keystone.ts'
import { ADMIN, createWorld } from '../../support/world.ts'

async function createDoor() {
  const world = await createWorld()
  const knock = (source: string, right: boolean, account = 'ann', on = world.admin) =>
    limited(on, account, source, async () => right || undefined).then(
      (passed) => (passed ? 'in' : 'wrong'),
      (error) => error.code,
    )
  const guess = (times: number, source: (n: number) => string) =>
    Promise.all(
      Array.from({ length: times }, (_, n) => knock(source(n), false, 'ann', world.as(ADMIN, world.instance()))),
    )
  return { world, knock, guess }
}

test('guesses that are sent to many instances at once get no more answers than the limit', async () => {
  const { guess } = await createDoor()
  const answers = await guess(30, () => '192.0.2.1')
  expect(answers.filter((answer) => answer === 'wrong')).toHaveLength(FAILURES_PER_SOURCE)
})

test('a right guess does not overtake slow wrong ones', async () => {
  const { world, knock } = await createDoor()
  const slow = () => limited(world.admin, 'ann', '192.0.2.1', () => setTimeout(20, undefined))
  const wrong = Array.from({ length: FAILURES_PER_SOURCE }, slow)
  expect(await knock('192.0.2.1', true)).toBe('rate_limited')
  await Promise.all(wrong)
})

test('a guess that is turned away for load does not count', async () => {
  const { world, knock } = await createDoor()
  const busy = () => Promise.reject(identityError('logins_waiting', 'Busy.'))
  for (let n = 0; n < FAILURES_PER_SOURCE; n++) {
    await expect(limited(world.admin, 'ann', '192.0.2.1', busy)).rejects.toThrow('Busy.')
  }
  expect(await knock('192.0.2.1', true)).toBe('in')
})

test('a guesser locks out only their own address, and only for a while', async () => {
  const { world, knock, guess } = await createDoor()
  await guess(FAILURES_PER_SOURCE, (n) => `2001:db8::${n}`)
  expect(await knock('2001:db8::ffff', true)).toBe('rate_limited')
  expect(await knock('2001:db8::ffff', true, 'bob')).toBe('in')
  expect(await knock('2001:db8:1::1', true)).toBe('in')
  world.advance(WINDOW_MS)
  expect(await knock('2001:db8::ffff', true)).toBe('in')
})

test('guesses from many addresses close the account to all but its usual ones', async () => {
  const { knock, guess } = await createDoor()
  await knock('::ffff:198.51.100.7', true)
  await guess(FAILURES_PER_ACCOUNT, (n) => `192.0.2.${n}`)
  expect(await knock('203.0.113.1', true)).toBe('rate_limited')
  expect(await knock('198.51.100.7', true)).toBe('in')
})

test('many right logins at once all pass, and a repeat writes nothing', async () => {
  const { world, knock } = await createDoor()
  expect(new Set(await Promise.all(Array.from({ length: 64 }, () => knock('192.0.2.1', true))))).toEqual(
    new Set(['in']),
  )
  const before = await world.rows()
  await knock('192.0.2.1', true)
  expect(await world.rows()).toEqual(before)
})

test('the answers are the same whether a name exists or not', async () => {
  const { logIn } = await createKeystone()
  const answersFor = async (name: string) => {
    const answers = []
    for (let n = 0; n <= FAILURES_PER_SOURCE; n++) answers.push(await logIn(byPassword(name, 'wrong', 'admin')))
    expect(Number(answers.at(-1).headers.get('Retry-After'))).toBeGreaterThan(200)
    return answers.map(({ body }) => `${body.error.code} ${body.error.message.replace(/\d+/, 'N')}`)
  }
  const answers = await answersFor('admin')
  expect(answers.map((answer) => answer.slice(0, 3))).toEqual([...Array(FAILURES_PER_SOURCE).fill('401'), '429'])
  expect(await answersFor('nobody')).toEqual(answers)
})
