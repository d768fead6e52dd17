import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { createServer, run, scratchFolder } from '../../support/server.ts'
import { eventually } from '../agent/site.ts'

const RULES = fileURLToPath(new URL('../../../integrations/prometheus/alerts.yml', import.meta.url))

test('promtool accepts the alert rules', async () => {
  expect(await run('promtool', ['check', 'rules', RULES])).toMatchObject({ code: 0, stderr: '' })
})

test("Prometheus scrapes Berth with an observer's credential, and alerts on a full rack", async () => {
  const server = await createServer()
  const call = (method: string, path: string, body?: object) => server.client.connection.request(method, path, { body })
  const create = async (kind: string, fields: object) =>
    (await call('POST', `/network/v2.0/${kind}s`, { [kind]: fields }))[kind]
  const name = 'a "quoted"\\ name'
  const { id: network_id } = await create('network', { name })
  await create('subnet', { network_id, ip_version: 4, cidr: '10.0.0.0/30', enable_dhcp: false })
  await create('port', { network_id })
  const { user } = await server.client.identity.whoami()
  const wanted = { application_credential: { name: 'prometheus', roles: [{ name: 'observer' }] } }
  const made = await call('POST', `/identity/v3/users/${user.id}/application_credentials`, wanted)
  const basic_auth = { username: made.application_credential.id, password: made.application_credential.secret }

  const scrape = (password: string) =>
    fetch(`${server.url}/metrics`, {
      headers: { Authorization: `Basic ${btoa(`${basic_auth.username}:${password}`)}` },
    })
  expect((await scrape('wrong')).status).toBe(401)
  const input = await (await scrape(basic_auth.password)).text()
  expect(await run('promtool', ['check', 'metrics'], { input })).toMatchObject({ code: 0, stderr: '' })

  const folder = scratchFolder()
  const job = { job_name: 'berth', basic_auth, static_configs: [{ targets: [new URL(server.url).host] }] }
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [RULES],
    scrape_configs: [job],
  }
  writeFileSync(join(folder, 'prometheus.yml'), JSON.stringify(config))
  const flags = [`--config.file=${folder}/prometheus.yml`, `--storage.tsdb.path=${folder}/data`]
  const prometheus = spawn('prometheus', [...flags, '--web.listen-address=127.0.0.1:0'], { timeout: 120_000 })
  onTestFinished(() => void prometheus.kill('SIGKILL'))
  let log = ''
  prometheus.stderr.on('data', (chunk) => (log += chunk))
  const query = async (expression: string) => {
    const [address] = /127\.0\.0\.1:[1-9]\d*/.exec(log) ?? []
    if (!address) throw new Error(`Prometheus is not listening:\n${log}`)
    return (await (await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`)).json()).data
      .result
  }
  await eventually(async () => {
    expect(await query('ALERTS')).toMatchObject([{ metric: { alertname: 'BerthSegmentNearlyFull', network: name } }])
    expect(await query('berth_request_duration_seconds_count{api="network",method="POST"}')).toMatchObject([
      { value: [expect.any(Number), '3'] },
    ])
    expect(await query('berth_feed_lag_seconds')).toHaveLength(1)
  })
})
