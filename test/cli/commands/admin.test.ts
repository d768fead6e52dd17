import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createServer, scratchFolder } from '../../support/server.ts'

test('berth backup and berth restore move a deployment, across a restart in the middle of each', async () => {
  const folder = scratchFolder()
  const [file, from, to] = ['berth.backup', 'from', 'to'].map((name) => join(folder, name))
  const config = '[quotas]\nport = 7\n'
  let source = await createServer({ data: from, config })
  await source.client.connection.request('POST', '/network/v2.0/networks', { body: { network: { name: 'kept' } } })
  await source.client.admin.pause('a-pause-whose-holder-has-died')
  await source.stop('SIGKILL')
  source = await createServer({ data: from, config })
  const backup = await source.berth('backup', file, '--json')
  expect(backup).toMatchObject({ code: 0, stderr: expect.not.stringContaining('paused') })

  const options = { data: to, config: '[quotas]\nport = 1\n', env: { BERTH_ADMIN_PASSWORD: 'of-the-target' } }
  let target = await createServer(options)
  await target.client.admin.prepareRestore(JSON.parse(backup.stdout).sha256, 1)
  await target.stop('SIGKILL')
  target = await createServer(options)
  expect(await target.berth('restore', file)).toMatchObject({ code: 0, stdout: expect.stringContaining('Restored') })
  expect((await target.client.connection.send('GET', '/network/v2.0/networks')).text).toContain('"kept"')
  expect((await target.client.config.show()).sections.quotas).toEqual({ port: '7' })
  expect(await target.berth('check')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Checked \d+ rows: no faults/),
  })
  expect(await target.berth('restore', file)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('more than its first admin'),
  })
})
