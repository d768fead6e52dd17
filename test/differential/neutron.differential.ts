import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { DIFFERENCES, POOL_UPDATE } from './differences.ts'
import { player } from './player.ts'
import { scripts } from './scripts.ts'
import { openBerth } from './sides.ts'
import { transcripts } from './transcripts.ts'

const { FIRST_SEED = 1, SEEDS = 52, TRANSCRIPTS } = process.env
const seeds = Array.from({ length: Number(SEEDS) }, (_, n) => Number(FIRST_SEED) + n)

const neutron = transcripts(TRANSCRIPTS)
const tally: Record<string, number> = { same: 0 }

afterAll(async () => {
  console.table(tally)
  await neutron.close()
})

test('each known difference is documented', () => {
  const page = readFileSync(new URL('../../docs/reference/neutron.md', import.meta.url), 'utf8')
  for (const phrase of Object.keys(DIFFERENCES)) expect(page).toContain(phrase)
})

test.each(scripts(seeds))('Berth answers as Neutron does: $name', async (script) => {
  const [transcript, berth] = [await neutron.of(script), await openBerth()]
  onTestFinished(berth.close)
  const play = player(berth)
  const history: string[] = []
  for (const { step, outcome: expected } of transcript) {
    const actual = await play(step)
    const request = `${step.asMember ? 'member ' : ''}${step.method} ${step.path} ${JSON.stringify(step.body) ?? ''}`
    history.push(`${request} -> ${expected.status} ${expected.error ?? step.creates ?? ''}`)
    const verdict = isDeepStrictEqual(actual, expected)
      ? 'same'
      : Object.keys(DIFFERENCES).find((phrase) => DIFFERENCES[phrase](step, expected, actual))
    if (verdict) tally[verdict] = (tally[verdict] ?? 0) + 1
    else expect.soft(actual, history.slice(script.independent ? -1 : 0).join('\n')).toEqual(expected)
    // Once they have written different things, what follows says nothing.
    if (script.independent || verdict === POOL_UPDATE) continue
    if (verdict !== 'same' && step.method !== 'GET' && !(expected.error && actual.error)) break
  }
})
