import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Outcome, player } from './player.ts'
import type { Script } from './scripts.ts'
import { openNeutron, type Side } from './sides.ts'
import type { Step } from './steps.ts'

export type Transcript = { step: Step; outcome: Outcome }[]

/** What Neutron answers to each script's requests. With a folder, transcripts are kept there and used again. */
export function transcripts(folder?: string) {
  let neutron: Promise<Side> | undefined
  return {
    async of(script: Script): Promise<Transcript> {
      const file = folder && join(folder, `${script.name}.json`)
      if (file && existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'))
      neutron ??= openNeutron()
      const transcript = await record(await neutron, script)
      if (file) {
        mkdirSync(folder, { recursive: true })
        writeFileSync(file, JSON.stringify(transcript))
      }
      return transcript
    },
    close: async () => (await neutron)?.close(),
  }
}

async function record(neutron: Side, script: Script) {
  const play = player(neutron)
  const exists = new Set<string>()
  const transcript: Transcript = []
  for (const step of script.steps(exists)) {
    const outcome = await play(step)
    if (step.creates && !outcome.error) exists.add(step.creates)
    if (step.method === 'DELETE' && !outcome.error) exists.delete(step.path.split('/')[1])
    transcript.push({ step, outcome })
  }
  return transcript
}
