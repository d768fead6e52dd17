import { spawn, spawnSync } from 'node:child_process'
import { statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { build } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import { DataFolderLockedError, openEngine } from '../../../local/engine/engine.ts'
import { put, range } from './schema.ts'
import { openTable, outcome, sortKeys, temporaryFolder } from './table.ts'

async function bundleWriter() {
  const folder = temporaryFolder()
  const outfile = join(folder, 'writer.mjs')
  symlinkSync(join(import.meta.dirname, '../../../node_modules'), join(folder, 'node_modules'))
  const entryPoints = [join(import.meta.dirname, 'writer.ts')]
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', packages: 'external' })
  return outfile
}

/** The writer's answers as [id, status]. `limit` is the size in blocks past which its files cannot grow. */
async function run(args, { killAfter = Number.POSITIVE_INFINITY, limit = 'unlimited' }) {
  const command = ['-c', 'ulimit -f "$0" && exec "$@"', `${limit}`, process.execPath, ...args]
  const child = spawn('sh', command, { stdio: ['ignore', 'pipe', 'inherit'] })
  onTestFinished(() => void child.kill('SIGKILL'))
  const exited = new Promise((resolve) => child.on('exit', resolve))
  const answers = []
  for await (const line of createInterface(child.stdout)) {
    if (answers.push(line.split(' ')) === killAfter) child.kill('SIGKILL')
  }
  await exited
  return answers
}

/** Every acknowledged transaction is there, none is there in part, and log and tokens agree with the items. */
async function expectWhole(path, answers) {
  const { engine, query, transact } = await openTable({ path })
  const stored = []
  for (let page = {}; stored.length === 0 || page.LastEvaluatedKey; stored.push(...sortKeys(page))) {
    page = await query('', {}, { ExclusiveStartKey: page.LastEvaluatedKey })
    expect(stored.length + page.Count).toBeGreaterThan(0)
  }
  const ids = new Set(stored.map((sk) => sk.split('/')[0]))
  expect(answers.filter(([id, status]) => status === '200' && !ids.has(id))).toEqual([])
  expect(stored.length).toBe(ids.size * 3)
  const changes = await engine.changes.read(0, Number.POSITIVE_INFINITY)
  expect(changes.map(({ record }) => record.dynamodb.Keys.sk.S).sort()).toEqual(stored)
  for (const id of ids) expect(await outcome(transact([put('x')], id))).toBe('IdempotentParameterMismatchException')
}

test('kill -9 loses nothing that was acknowledged', async () => {
  const [writer, path] = [await bundleWriter(), temporaryFolder()]
  const answers = []
  for (const round of range(4))
    answers.push(...(await run([writer, path, `r${round}`, '5000'], { killAfter: 30 + round })))
  expect(answers.length).toBeGreaterThan(120)
  await expectWhole(path, answers)
})

test('a failed disk write gives a 500, and what is acknowledged after it is safe too', async () => {
  const [writer, path] = [await bundleWriter(), temporaryFolder()]
  const answers = await run([writer, path, 'w', '300'], { limit: 401 })
  expect(answers.map(([, status]) => status).join(' ')).toMatch(/^(200 )+(500 )+200/)
  await expectWhole(path, answers)
})

test('a folder that is in use is named in one line, to this process and then to another', async () => {
  const path = join(temporaryFolder(), 'data')
  await openTable({ path })
  expect(statSync(path).mode & 0o777).toBe(0o700)
  const error = await openEngine({ path }).catch((error) => error)
  expect(error).toBeInstanceOf(DataFolderLockedError)
  expect(error.message).toBe(
    `The data folder ${path} is in use by another process: stop that one, or choose another folder.`,
  )
  const other = spawnSync(process.execPath, [await bundleWriter(), path, 'w', '1'], { encoding: 'utf8' })
  expect(other.stderr).toContain(`DataFolderLockedError: ${error.message}`)
})
