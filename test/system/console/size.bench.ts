import { onTestFinished, test } from 'vitest'
import { rounded } from '../../../bench/figure.ts'
import { drive, median, timeOf } from '../../../bench/timing.ts'
import { createServer } from '../../support/server.ts'
import { arrive, asAdmin, launch } from './browser.ts'

const RACKS = 200
const PER_RACK = 500
const AT_ONCE = 5

test('how long each page takes with 200 racks and 100,000 ports', async () => {
  const [server, browser] = await Promise.all([createServer(), launch()])
  onTestFinished(() => browser.close())
  const { client } = server
  const { id: network_id } = await client.networks.create({ name: 'dc' })
  const subnets = []
  for (let n = 0; n < RACKS; n++) {
    const { id } = await client.segments.create({
      network_id,
      name: `rack${n}`,
      network_type: 'flat',
      physical_network: `rack${n}`,
    })
    subnets.push(await client.subnets.create({ network_id, segment_id: id, ip_version: 4, cidr: `10.${n}.0.0/22` }))
  }
  await drive(
    8,
    (n) => n < RACKS * 10,
    (n) => client.hosts.report(`h${n}`, { bridge_mappings: { [`rack${n % RACKS}`]: 'br-ex' } }),
  )
  const group = (n: number) =>
    Array.from({ length: AT_ONCE }, (_, k) => ({
      network_id,
      name: `web-${n * AT_ONCE + k}`,
      'binding:host_id': `h${n % RACKS}`,
    }))
  await drive(
    4,
    (n) => n < (RACKS * PER_RACK) / AT_ONCE,
    (n) => client.ports.createMany(group(n)),
  )
  const last = await client.ports.create({ network_id, name: 'last', 'binding:host_id': 'h0' })
  while ((await client.search.find('last')).ports.length === 0)
    await new Promise((resolve) => setTimeout(resolve, 1000))

  const page = await asAdmin(browser, server)
  const places = {
    overview: 'Overview',
    networks: 'Networks',
    [`networks/${network_id}`]: 'dc',
    [`subnets/${subnets[0].id}?sort=name`]: subnets[0].cidr,
    [`ports/${last.id}`]: 'last',
    hosts: 'Hosts',
    'hosts/h0': 'h0',
    'search?q=web': 'web',
    'search?q=10.7.0.9': '10.7.0.9',
    events: 'Events',
    'events?resource=nothing': 'Events',
  }
  for (const [place, heading] of Object.entries(places)) {
    const times = []
    while (times.length < 3) {
      await page.goto(new URL('#/tasks', page.url()).href)
      await arrive(page, 'Tasks')
      times.push(
        await timeOf(() => page.goto(new URL(`#/${place}`, page.url()).href).then(() => arrive(page, heading))),
      )
    }
    console.log(`| ${place} | median ${rounded(median(times))} ms, first ${rounded(times[0])} ms |`)
  }
})
