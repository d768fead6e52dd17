import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json, text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { onTestFailed, onTestFinished } from 'vitest'
import { scratchFolder } from '../../support/server.ts'
import type { KeystonePeer } from '../keystone/peer.ts'

export interface Vif {
  host: string
  port: string
  tap: string
  mac: string
  type: string
}

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url))

const PASTE = `
[composite:osapi_compute]
use = call:nova.api.openstack.urlmap:urlmap_factory
/v2.1 = v21
[pipeline:v21]
pipeline = request_id faults token context app
[filter:request_id]
paste.filter_factory = nova.api.compute_req_id:ComputeReqIdMiddleware.factory
[filter:faults]
paste.filter_factory = nova.api.openstack:FaultWrapper.factory
[filter:token]
paste.filter_factory = keystonemiddleware.auth_token:filter_factory
[filter:context]
paste.filter_factory = nova.api.auth:NovaKeystoneContext.factory
[app:app]
paste.app_factory = nova.api.openstack.compute:APIRouterV21.factory
`

export function loginAt({ url, password }: KeystonePeer) {
  const names = 'username = berth\nproject_name = service\nuser_domain_name = Default\nproject_domain_name = Default'
  return `auth_type = password\nauth_url = ${url}\npassword = ${password}\n${names}`
}

/** One attempt for each boot, so that a wrong choice of host shows. */
const novaConf = (folder: string, login: string) => `
[DEFAULT]
my_ip = 127.0.0.1
host = controller
osapi_compute_listen = 127.0.0.1
osapi_compute_listen_port = 0
transport_url = fake://
state_path = ${folder}
log_file = ${folder}/nova.log
compute_driver = stand_in.Driver
vif_plugging_timeout = 40
[wsgi]
api_paste_config = ${folder}/paste.ini
[api_database]
connection = sqlite:///${folder}/api.db
sqlite_synchronous = false
[database]
connection = sqlite:///${folder}/cell1.db
sqlite_synchronous = false
[oslo_concurrency]
lock_path = ${folder}
[quota]
instances = -1
cores = -1
[vnc]
enabled = false
[scheduler]
max_attempts = 1
query_placement_for_routed_network_aggregates = true
[filter_scheduler]
available_filters = nova.scheduler.filters.all_filters
available_filters = berth_nova.AddressFilter
enabled_filters = ComputeFilter,AddressFilter
[berth]
timeout = 30
[placement]
${login}
[neutron]
${login}
[keystone_authtoken]
${login}
`

async function start(script: string, args: string[]) {
  const env = { PATH: process.env.PATH, PYTHONPATH: here('../../../integrations/nova'), PYTHONDONTWRITEBYTECODE: '1' }
  const child = spawn('/usr/bin/python3', [here(script), ...args], { env })
  const [errors, exited] = [text(child.stderr), once(child, 'exit')]
  onTestFinished(async () => {
    child.stdin.end()
    await exited
  })
  for await (const line of createInterface(child.stdout)) {
    if (!/^\d+$/.test(line)) continue
    setImmediate(() => child.stdout.resume())
    return `http://127.0.0.1:${line}`
  }
  throw new Error(`${script} did not start:\n${(await errors).slice(-3000)}`)
}

/** Real Placement and Nova in Keystone's catalog, for the running test. `plug` makes an interface's device. */
export async function startNova(keystone: KeystonePeer, hosts: string[], plug: (vif: Vif) => Promise<void>) {
  const folder = scratchFolder()
  const login = loginAt(keystone)
  const database = `connection = sqlite:///${folder}/placement.db\nsqlite_synchronous = false\nsync_on_startup = true`
  writeFileSync(join(folder, 'placement.conf'), `[placement_database]\n${database}\n[keystone_authtoken]\n${login}`)
  writeFileSync(join(folder, 'paste.ini'), PASTE)
  writeFileSync(join(folder, 'nova.conf'), novaConf(folder, login))
  const hypervisor = createServer(async (request, response) => {
    await plug((await json(request)) as Vif)
    response.end()
  })
  await once(hypervisor.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void hypervisor.close())
  await keystone.endpoint('placement', await start('serve_placement.py', [folder]))
  const hypervisorUrl = `http://127.0.0.1:${(hypervisor.address() as AddressInfo).port}`
  const url = `${await start('serve_nova.py', [folder, hypervisorUrl, ...hosts])}/v2.1`
  await keystone.endpoint('compute', url)
  let log = ''
  onTestFinished(() => {
    log = readFileSync(join(folder, 'nova.log'), 'utf8')
  })
  onTestFailed(() =>
    console.log(
      log
        .match(/^.* (ERROR|WARNING) .*$/gm)
        ?.slice(-40)
        .join('\n'),
    ),
  )
  return url
}

/** Calls one of the cloud's APIs, and throws unless that succeeds. */
export function caller(url: string, token: string, version = '2.67') {
  return async (method: string, path: string, body?: unknown) => {
    const headers = {
      'X-Auth-Token': token,
      'Content-Type': 'application/json',
      'X-OpenStack-Nova-API-Version': version,
    }
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) })
    const answer = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${answer}`)
    return answer && JSON.parse(answer)
  }
}
