import { expect, test } from 'vitest'
import { openNeutron } from './neutron.ts'

const times = (length: number, make) => Array.from({ length }, (_, n) => make(n))
const query = (length: number, pair) => times(length, pair).join('&')
const idsOf = (items) => items.map(({ id }) => id)
const mac = (n: number) => `02:00:00:00:${(0x10000 + n).toString(16).slice(1).replace(/^../, '$&:')}`

/** The table calls that `work` makes, and the most that are in flight at once. */
async function measured({ runtime: { table } }, work) {
  const send = table.client.send
  const cost = { calls: 0, atOnce: 0 }
  let open = 0
  table.client.send = (...args) => {
    cost.calls++
    cost.atOnce = Math.max(cost.atOnce, ++open)
    return send.apply(table.client, args).finally(() => open--)
  }
  const found = await work().finally(() => Object.assign(table.client, { send }))
  return { ...cost, found }
}

async function addPorts(caller, network_id: string, count: number) {
  const ports = times(count, (n) => ({ network_id, device_id: `d${n}`, name: `n${n}` }))
  return (await caller.send('POST', 'ports', { ports })).body.ports
}

test.each([
  ['ports', (n) => `device_id=d${n}`],
  ['ports', (n) => `name=n${n}`],
  ['ports', (n) => `network_id=n${n}`],
  ['ports', (n) => `id=n${n}`],
  ['ports', (n) => `mac_address=${mac(n)}`],
  ['ports', (n) => `fixed_ips=ip_address=10.0.${n >> 8}.${n & 255}`],
  ['networks', (n) => `name=n${n}`],
  ['subnets', (n) => `name=n${n}`],
  ['subnets', (n) => `network_id=n${n}`],
  ['subnetpools', (n) => `name=n${n}`],
  ['subnetpools', (n) => `project_id=p${n}`],
])("300 values cost a member's list of %s little more than one value: %s", async (kind, pair) => {
  const { world, alice } = await openNeutron()
  await alice.read(kind)
  const [one, many] = [
    await measured(world, () => alice.read(`${kind}?${pair(0)}`)),
    await measured(world, () => alice.read(`${kind}?${query(300, pair)}`)),
  ]
  // One address takes a single call, and an empty project 17.
  expect(many.calls).toBeLessThanOrEqual(10 * Math.max(one.calls, 2))
})

test("a long filter finds all that a member may see, also others' ports on a network that is not shared", async () => {
  const { world, admin, alice, bob } = await openNeutron()
  const networks = await Promise.all(times(6, () => alice.create('network')))
  const own = await addPorts(alice, networks[0].id, 120)
  const guest = await admin.create('port', { network_id: networks[1].id, device_id: 'd7' })
  await addPorts(bob, (await bob.create('network')).id, 5)
  const devices = query(300, (n) => `device_id=d${n * 7}`)
  const wanted = idsOf([...own.filter((_, n) => n % 7 === 0), guest]).sort()

  const one = await measured(world, () => alice.read('ports?device_id=d7'))
  const many = await measured(world, () => alice.read(`ports?${devices}`))
  expect(idsOf(many.found)).toEqual(wanted)
  expect(many.calls).toBeLessThanOrEqual(10 * one.calls)
  const page = `ports?${devices}&limit=3&marker=${wanted[9]}`
  expect(idsOf(await alice.read(page))).toEqual(wanted.slice(10, 13))
  expect(idsOf(await alice.read(`${page}&page_reverse=true`))).toEqual(wanted.slice(6, 9))
})

test("an admin's long filter keeps 16 calls in flight, and is cheap beside a short one", async () => {
  const { world, admin, alice } = await openNeutron()
  const wanted = idsOf(await addPorts(alice, (await alice.create('network')).id, 20)).sort()
  const devices = query(100, (n) => `device_id=d${n}`)
  const alone = await measured(world, () => admin.read(`ports?${devices}`))
  const inProject = await measured(world, () => admin.read(`ports?${devices}&project_id=alice`))
  expect([idsOf(alone.found), idsOf(inProject.found)]).toEqual([wanted, wanted])
  expect(alone.atOnce).toBeLessThanOrEqual(16)
  expect(inProject.calls).toBeLessThan(30)
  const byMac = await measured(world, () => admin.read(`ports?${query(100, (n) => `mac_address=${mac(n)}`)}`))
  expect(byMac.atOnce).toBeLessThanOrEqual(16)
})

test('a query with more values than the gateway could carry is refused at once', async () => {
  const { world, admin } = await openNeutron()
  const { calls, found } = await measured(world, () => admin.send('GET', `ports?${query(2049, (n) => `name=${n}`)}`))
  expect([calls < 10, found.status]).toEqual([true, 400])
  expect(found.text).toMatch(/2049 .*2048.*Split/)
})
