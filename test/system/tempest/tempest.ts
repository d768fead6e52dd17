import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { run } from '../../support/server.ts'

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url))

/** Runs every test listed in SUITE.txt against a server. One that is skipped or missing counts as failed. */
export async function expectTempestToPass(
  suite: 'network' | 'access' | 'share' | 'storage',
  server: { url: string; password: string },
) {
  const listed = readFileSync(beside(`${suite}.txt`), 'utf8')
    .trim()
    .split('\n').length
  const args = [beside('run.py'), suite, `${server.url}/identity/v3`, server.password]
  const { stdout, stderr } = await run('/usr/bin/python3', args)
  expect(stdout, stderr).toBe(`${listed} passed, 0 failed\n`)
}
