import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { fillWithDemo } from '../../../cli/demo/demo.ts'
import { BerthClient } from '../../../client/client.ts'
import { parseJson, toJson } from '../../../contract/json.ts'
import { NEWEST, VERSION_HEADER } from '../../../contract/manila/microversions.ts'
import { openDeployment } from '../../functions/access/deployment.ts'
import { ROWS } from '../../functions/access/table.ts'
import { createServer, run } from '../../support/server.ts'

function templateOf(templates: string[], pathname: string) {
  const fits = (template: string) => new RegExp(`^${template.replace(/{\w+}/g, '[^/]+')}$`).test(pathname)
  return templates.includes(pathname) ? pathname : templates.find(fits)
}

async function expectToFit(document: object, samples: object[]) {
  const validator = fileURLToPath(new URL('validate.py', import.meta.url))
  const verdict = await run('/usr/bin/python3', [validator], { input: toJson({ document, samples }) })
  expect(verdict).toEqual({ code: 0, stdout: '', stderr: '' })
}

test('real requests and answers fit the document, by an independent validator', async () => {
  const server = await createServer()
  const document = await (await fetch(`${server.url}/v1/openapi.json`)).json()
  const templates = Object.keys(document.paths)
  const samples = []
  const answered = new Set<string>()

  async function recording(url: string, init: RequestInit) {
    const response = await fetch(url, init)
    const { pathname } = new URL(url)
    const template = templateOf(templates, pathname)
    const label = `${init.method} ${template}`
    const { requestBody, responses } = document.paths[template][init.method.toLowerCase()]
    const add = (content: object | undefined, text: string) =>
      content && samples.push({ label, schema: Object.values(content)[0].schema, value: parseJson(text) })
    if (response.ok) {
      answered.add(label)
      if (init.body) add(requestBody.content, init.body as string)
      add((responses[response.status] ?? responses['2XX']).content, await response.clone().text())
    } else if (pathname.startsWith('/v1/')) {
      add(document.components.responses.Problem.content, await response.clone().text())
    }
    return response
  }
  const client = new BerthClient({
    url: server.url,
    credentials: { token: await server.client.connection.token() },
    fetch: recording,
  })

  await fillWithDemo(client, () => {})
  await expect.poll(async () => (await client.events.history('10.20.4.2')).history, { timeout: 60_000 }).toHaveLength(3)
  const [port] = await client.ports.list({ fixed_ips: 'ip_address=10.20.4.2' })
  const [assignment] = await client.networks.dhcpServers(port.network_id)
  await client.identity.createHostCredential(assignment.host)
  await client.hosts.update(assignment.host, { description: 'changed' })
  await client.ports.update(port.id, { extra_dhcp_opts: [{ opt_name: 'bootfile-name', opt_value: 'pxe' }] })

  // Every GET whose parameters can be filled from the demo.
  const ids = {
    networks: port.network_id,
    subnets: port.fixed_ips.at(-1).subnet_id,
    ports: port.id,
    segments: port.segment_id,
    hosts: assignment.host,
    dhcp: assignment.port_id,
    addresses: '10.20.4.2',
    projects: port.project_id,
    network_ip_availabilities: port.network_id,
  }
  const readable = templates.filter((template) => /^\/(v1|network)\//.test(template) && document.paths[template].get)
  for (const template of readable) {
    const target = template.replace(/([^/]+)\/{\w+}/g, (_, kind) => `${kind}/${ids[kind] ?? 'none'}`)
    await client.connection.request('GET', target).catch((error) => expect(error.status, target).toBeLessThan(500))
  }
  expect(readable.filter((template) => answered.has(`GET ${template}`)).length).toBeGreaterThan(40)
  await expectToFit(document, samples)
})

test("every Manila operation's requests and answers fit the document, at old and new microversions", async () => {
  const site = await openDeployment()
  onTestFinished(() => site.world.close())
  const document = await site.must(site.caller('admin'), 'GET /v1/openapi.json')
  const templates = Object.keys(document.paths).filter((template) => template.startsWith('/share/'))
  const samples = []
  const answered = new Set<string>()

  for (const row of ROWS.filter(({ path, status }) => path.startsWith('/share/v2/') && !status)) {
    await site.reset()
    const request = await site.prepare(row)
    const template = templateOf(templates, request.path.split('?')[0])
    const operation = document.paths[template]?.[row.method.toLowerCase()]
    if (!operation) continue
    const versions = row.method === 'GET' ? ['2.0', '2.9', '2.32', '2.51', NEWEST] : [row.version ?? NEWEST]
    for (const version of versions) {
      for (const who of row.method === 'GET' ? ['admin', 'member'] : ['admin']) {
        const headers = { ...request.headers, [VERSION_HEADER]: version }
        const { status, body } = await site.send(site.caller(who), { ...request, headers })
        if (status >= 300) continue
        const label = `${row.method} ${template} at ${version}`
        answered.add(`${row.method} ${template}`)
        expect(operation.responses, label).toHaveProperty(String(status))
        const add = ({ content }, value) => samples.push({ label, schema: content['application/json'].schema, value })
        if (request.body) add(operation.requestBody, request.body)
        if (body) add(operation.responses[status], body)
      }
    }
  }

  const unanswered = templates
    .flatMap((template) => Object.keys(document.paths[template]).map((method) => `${method.toUpperCase()} ${template}`))
    .filter((operation) => !answered.has(operation))
  // Some deletes are refused, as what they name is in use. A delete has no body and no answer to check.
  // The oldest ways to manage a share know no share servers, and this deployment's back ends all have them.
  expect(unanswered.filter((operation) => !/^DELETE|os-share-(un)?manage/.test(operation))).toEqual([])
  await expectToFit(document, samples)
})
