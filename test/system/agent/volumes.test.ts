import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { must, pidsIn } from '../../support/namespaces.ts'
import { eventually } from './site.ts'
import { storageSite } from './storage-site.ts'

/** Too long for btrfs to keep among its metadata. */
const BLOCK = 'x'.repeat(3000)

/** Host `a` with a btrfs disk of this many GiB, a subnet in its rack, and a machine there. */
async function withDisk(gigabytes: number, backendOptions?: string) {
  const site = await storageSite(['a'], '', backendOptions)
  const host = await site.host('a', { networks: ['rack1'] })
  const image = join(site.folder, 'disk.img')
  await must('truncate', ['--size', `${gigabytes}G`, image])
  await must('mkfs.btrfs', ['--quiet', '--metadata', 'single', image])
  async function attach({ shareDir }) {
    mkdirSync(shareDir, { recursive: true })
    await must('mount', ['--options', 'loop', image, shareDir])
  }
  await attach(host)
  const network = await site.create('network', {
    'provider:network_type': 'flat',
    'provider:physical_network': 'rack1',
  })
  const subnet = await site.subnet(network, '10.0.0.0/24', {
    allocation_pools: [{ start: '10.0.0.10', end: '10.0.0.99' }],
  })
  const machine = await site.machine('rack1')
  await machine.ip('address add 10.0.0.200/24 dev eth0')
  const pool = async () => (await site.manila('GET', '/scheduler-stats/pools/detail')).pools[0].capabilities
  const messageOf = async ({ id }) =>
    (await site.manila('GET', `/messages?resource_id=${id}`)).messages[0]?.user_message
  async function start() {
    const agent = await host.startAgent('--dhcp', 'off')
    await eventually(async () => expect((await pool()).size_enforcement).toBe(true))
    return agent
  }
  /** A share that the machine may write, with its first location. */
  async function open(on, more = {}) {
    const share = await site.share(on, more)
    await share.allow('10.0.0.0/24')
    return { ...share, at: (await share.locations())[0], folder: join(host.shareDir, share.id) }
  }
  return { site, host, subnet, attach, client: site.nfs(machine), pool, messageOf, start, open }
}

test('a share holds its size and no more, on a file system of its own, until the disk is full', async () => {
  const { site, host, subnet, client, pool, messageOf, start, open } = await withDisk(5)
  await start()
  expect(await pool()).toMatchObject({ total_capacity_gb: 5, free_capacity_gb: 4 })
  const [share, other] = [await open(subnet), await open(subnet)]
  const devices = [share.folder, other.folder, host.shareDir, '/'].map((path) => statSync(path).dev)
  expect(new Set(devices).size).toBe(4)

  // libnfs cannot send a large file, so most of the share is filled from the host.
  expect(await client.write(share.at, 'early', BLOCK)).toBe(true)
  expect((await host.run(['fallocate', '--length', '1100M', join(share.folder, 'large')])).stderr).toContain(
    'No space left',
  )
  await host.run(['dd', 'if=/dev/zero', `of=${join(share.folder, 'rest')}`, 'bs=4k'])
  expect(await client.write(share.at, 'late', BLOCK)).toBe(false)
  expect(await client.write(other.at, 'late', BLOCK)).toBe(true)
  await share.act({ extend: { new_size: 2 } })
  expect(await client.write(share.at, 'later', BLOCK)).toBe(true)

  for (const name of ['a', 'b', 'c']) await must('fallocate', ['--length', '100M', join(share.folder, name)])
  await share.act({ shrink: { new_size: 1 } })
  expect([(await share.show()).size, await messageOf(share)]).toEqual([
    2,
    expect.stringContaining('does not fit in 1 GiB'),
  ])
  await must('rm', ['--force', ...['large', 'rest'].map((name) => join(share.folder, name))])
  await share.act({ shrink: { new_size: 1 } })
  expect([(await share.show()).size, await client.read(share.at, 'later')]).toEqual([1, BLOCK])

  await eventually(async () => expect((await pool()).free_capacity_gb).toBe(2))
  const { share: refused } = await site.manila('POST', '/shares', { share: { ...share.fields, size: 3 } })
  expect(await messageOf(refused)).toContain('the disk of the storage host is full')
})

test("a clone and a reverted share hold the snapshot's bytes, and the recycle bin keeps a share whole", async () => {
  const { site, subnet, client, start, open } = await withDisk(8)
  await start()
  const uses = { snapshot_support: true, create_share_from_snapshot_support: true, revert_to_snapshot_support: true }
  const extra_specs = { driver_handles_share_servers: true, ...uses }
  await site.manila('POST', '/types', { share_type: { name: 'snapshots', extra_specs } })
  const share = await open(subnet, { share_type: 'snapshots' })
  expect(await client.write(share.at, 'kept', 'before')).toBe(true)
  const { id } = (await site.manila('POST', '/snapshots', { snapshot: { share_id: share.id } })).snapshot
  const snapshot = async () => (await site.manila('GET', `/snapshots/${id}`)).snapshot
  await eventually(async () => expect((await snapshot()).status).toBe('available'))
  expect(await client.write(share.at, 'added', 'after')).toBe(true)
  writeFileSync(join(share.folder, 'kept'), 'changed')
  const contents = ({ at }) => Promise.all(['kept', 'added'].map((name) => client.read(at, name)))

  const clone = await open(undefined, { share_type: 'snapshots', snapshot_id: id, size: 2 })
  expect([await contents(share), await contents(clone)]).toEqual([
    ['changed', 'after'],
    ['before', undefined],
  ])
  await share.act({ revert: { snapshot_id: id } })
  expect(await contents(share)).toEqual(['before', undefined])

  await site.manila('DELETE', `/snapshots/${id}`)
  await eventually(() => expect(snapshot()).rejects.toMatchObject({ status: 404 }))
  await clone.act({ soft_delete: null })
  await clone.act({ restore: null })
  await site.manila('DELETE', `/shares/${share.id}`)
  await eventually(() => expect(share.show()).rejects.toMatchObject({ status: 404 }))
  expect(await contents(clone)).toEqual(['before', undefined])
})

test('a share that is a plain folder is still served, and is converted with its data', async () => {
  const { site, host, subnet, client, pool, start, open } = await withDisk(4)
  // Without the tools of btrfs the agent makes folders, as release 0.1.0 did.
  const tools = join(site.folder, 'tools')
  mkdirSync(tools)
  symlinkSync('/bin/false', join(tools, 'mkfs.btrfs'))
  const old = host.start([...host.command, '--dhcp', 'off'], { ...host.env, PATH: `${tools}:${process.env.PATH}` })
  await eventually(async () => expect(await pool()).toMatchObject({ total_capacity_gb: 4, snapshot_support: false }))
  const share = await open(subnet)
  expect(await client.write(share.at, 'note', 'from before')).toBe(true)
  await old.stop()

  const agent = await start()
  await eventually(() => expect(agent.output()).toContain(`berth share convert ${share.id}`))
  expect([statSync(share.folder).dev, await client.read(share.at, 'note')]).toEqual([
    statSync(host.shareDir).dev,
    'from before',
  ])
  await site.berth.client.shares.convert(share.id)
  await eventually(async () => expect((await share.show()).status).toBe('available'))
  expect(statSync(share.folder).dev).not.toBe(statSync(host.shareDir).dev)
  expect([await share.locations(), await client.read(share.at, 'note')]).toEqual([[share.at], 'from before'])
})

test("single_svm serves on the host's own address, and can squash root", async () => {
  const { site, host, client, start, open } = await withDisk(
    4,
    'mode = single_svm\nexport_addresses = 10.0.0.5\nroot_squash = true',
  )
  await host.ip('address add 10.0.0.5/24 dev br-rack1')
  await start()
  await site.manila('POST', '/types', {
    share_type: { name: 'single', extra_specs: { driver_handles_share_servers: false } },
  })
  const share = await open(undefined, { share_type: 'single' })
  expect(share.at).toEqual({ address: '10.0.0.5', folder: `/shares/${share.id}` })
  expect(await client.write(share.at, 'note', 'by root')).toBe(true)
  const file = join(share.folder, 'note')
  expect([readFileSync(file, 'utf8'), statSync(file).uid === 0]).toEqual(['by root', false])
})

test("a lost host's disk is attached to another, which serves its shares at the same addresses", async () => {
  const { site, host, subnet, attach, client, start, open } = await withDisk(4)
  const agent = await start()
  const share = await open(subnet)
  expect(await client.write(share.at, 'note', 'survives')).toBe(true)
  const successor = await site.host('b', { networks: ['rack1'] })
  const moved = site.config.replace('a-SITE', successor.host)
  const apply = () => site.berth.client.config.apply(moved)
  await expect(apply()).rejects.toThrow('that host is alive')

  await agent.stop('SIGKILL')
  for (const pid of await pidsIn(host.made()[0])) await must('kill', ['-KILL', String(pid)])
  await host.ip('link set dev up-rack1 down')
  await eventually(() => must('umount', ['--recursive', host.shareDir]))
  await site.call('DELETE', `/v1/hosts/${host.host}`)
  await attach(successor)
  await successor.startAgent('--dhcp', 'off')
  await apply()
  await eventually(async () => expect(await client.read(share.at, 'note')).toBe('survives'))
  await eventually(async () => expect((await share.show()).host).toBe(`${successor.host}@a#a`))
  await share.act({ extend: { new_size: 2 } })
  expect((await share.show()).size).toBe(2)
})
