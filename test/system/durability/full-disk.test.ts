import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ApiError } from '../../../client/client.ts'
import { Writers } from '../../local/durability/writers.ts'
import { seededRandom } from '../../support/random.ts'
import { createServer, scratchFolder } from '../../support/server.ts'

/** A small file system of the test's own, and the way to fill it. */
function smallDisk() {
  const path = scratchFolder()
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=96m', 'tmpfs', path])
  onTestFinished(() => void execFileSync('umount', [path]))
  const ballast = join(path, 'ballast')
  return {
    path,
    fill(leaving: number) {
      const { bavail, bsize } = statfsSync(path)
      writeFileSync(ballast, Buffer.alloc(bavail * bsize - leaving))
    },
    free: () => rmSync(ballast),
  }
}

test.each(['goes on', 'is killed'])('a full disk gives errors and no damage, when the server %s', async (fate) => {
  const disk = smallDisk()
  const data = join(disk.path, 'data')
  const writers = new Writers(seededRandom(28))
  let server = await createServer({ data })
  await writers.prepare(server)
  disk.fill(400_000)

  await writers.run(server, 4)
  expect(writers.acknowledged).toBeGreaterThan(0)
  expect(writers.failures.map((failure) => failure instanceof ApiError && failure.status)).toEqual([503, 503, 503, 503])
  await server.client.connection.request('GET', '/network/v2.0/networks')

  if (fate === 'is killed') await server.stop('SIGKILL')
  disk.free()
  if (fate === 'is killed') server = await createServer({ data })
  await server.client.connection.request('POST', '/network/v2.0/networks', { body: { network: {} } })
  await writers.verify(server)
  await server.stop('SIGKILL')
  await writers.verify(await createServer({ data }))
})

test.each([
  ['backup', /no space left/],
  ['backup --pause', /Writes have resumed.*no space left/s],
])('%s onto a full disk fails, leaves no file, and lets writes go on', async (command, message) => {
  const disk = smallDisk()
  const server = await createServer()
  disk.fill(0)
  const { code, stderr } = await server.berth(...command.split(' '), join(disk.path, 'backup'))
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)])
  expect(readdirSync(disk.path)).toEqual(['ballast'])
  await server.client.connection.request('POST', '/network/v2.0/networks', { body: { network: {} } })
})
