import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { must, pidsIn } from '../../support/namespaces.ts'
import { eventually } from './site.ts'
import { storageSite } from './storage-site.ts'

describe('the ganesha driver', () => {
  test('a file written over IPv4 is read over a new IPv6 subnet and still over IPv4, as the rules allow', async () => {
    const site = await storageSite(['a'])
    const host = await site.host('a', { networks: ['rack1'] })
    const agent = await host.startAgent('--dhcp', 'off')
    const network = await site.create('network', {
      'provider:network_type': 'flat',
      'provider:physical_network': 'rack1',
    })
    const pool = (start, end) => ({ allocation_pools: [{ start, end }] })
    const share = await site.share(await site.subnet(network, '10.0.0.0/24', pool('10.0.0.10', '10.0.0.99')))
    const machine = await site.machine('rack1')
    await machine.ip('address add 10.0.0.200/24 dev eth0', 'address add fd00::200/64 dev eth0')
    const client = site.nfs(machine)
    const [v4] = await share.locations()

    expect(await client.write(v4, 'note', 'too early')).toBe(false)
    const rule = await share.allow('10.0.0.0/24')
    expect(await client.write(v4, 'note', 'kept in one place')).toBe(true)
    expect(readFileSync(join(host.shareDir, share.id, 'note'), 'utf8')).toBe('kept in one place')

    await share.addSubnet(await site.subnet(network, 'fd00::/64', pool('fd00::10', 'fd00::99')))
    const v6 = (await share.locations()).find(({ address }) => address.startsWith('fd00:'))
    expect(await share.locations()).toContainEqual(v4)
    expect(await client.read(v6, 'note')).toBeUndefined()
    const narrow = await share.allow('fd00::200/120', 'ro')
    expect(await client.read(v6, 'note')).toBe('kept in one place')
    expect(await client.read(v4, 'note')).toBe('kept in one place')
    expect(await client.write(v6, 'other', 'x')).toBe(false)

    await share.allow('::/0')
    expect(await client.write(v6, 'other', 'x')).toBe(false)
    await share.deny(narrow)
    expect(await client.write(v6, 'other', 'x')).toBe(true)
    await share.deny(rule)
    expect(await client.read(v4, 'note')).toBeUndefined()

    for (const pid of await pidsIn(host.made()[0])) await must('kill', ['-KILL', String(pid)])
    await eventually(async () => expect(await client.read(v6, 'note')).toBe('kept in one place'))

    // The data outlasts all that the agent made, and goes only with the share.
    await agent.stop()
    expect(await host.agent('--teardown')).toMatchObject({ code: 0 })
    await host.startAgent('--dhcp', 'off')
    await eventually(async () => expect(await client.read(v6, 'note')).toBe('kept in one place'))
    await share.remove()
    expect(existsSync(join(host.shareDir, share.id))).toBe(false)
    await eventually(() => expect(host.made()).toEqual([]))
  })

  test('while the disk is unmounted nothing is served, made or deleted, and then the files are back', async () => {
    const site = await storageSite(['a'])
    const host = await site.host('a', { networks: ['rack1'] })
    const disk = join(site.folder, 'disk')
    for (const folder of [disk, host.shareDir]) mkdirSync(folder, { recursive: true })
    // Only the site's file system is made private, so that the test still sees the agent's network namespaces.
    const script = 'mount --make-private "$(findmnt -no TARGET -T "$0")" && echo $$ && exec sleep 600'
    const mounts = host.start(['unshare', '--mount', '--propagation', 'unchanged', 'sh', '-c', script, site.folder])
    await eventually(() => expect(mounts.output()).toMatch(/^\d+\n$/))
    const inside = ['nsenter', `--mount=/proc/${mounts.output().trim()}/ns/mnt`]
    const mount = () => host.must(...inside, 'mount', '--bind', disk, host.shareDir)
    const unmount = () => host.must(...inside, 'umount', '--lazy', host.shareDir)
    const start = () => host.start([...inside, ...host.command, '--dhcp', 'off'], host.env)

    await mount()
    let agent = start()
    await eventually(() => site.call('GET', `/v1/hosts/${host.host}`))
    const network = await site.create('network', {
      'provider:network_type': 'flat',
      'provider:physical_network': 'rack1',
    })
    const share = await site.share(
      await site.subnet(network, '10.0.0.0/24', { allocation_pools: [{ start: '10.0.0.10', end: '10.0.0.99' }] }),
    )
    await share.allow('10.0.0.0/24')
    const machine = await site.machine('rack1')
    await machine.ip('address add 10.0.0.200/24 dev eth0')
    const client = site.nfs(machine)
    const [location] = await share.locations()
    expect(await client.write(location, 'note', 'on the disk')).toBe(true)
    const create = async () => (await site.manila('POST', '/shares', { share: share.fields })).share.id
    const reaches = (id, status) =>
      eventually(async () => expect((await site.manila('GET', `/shares/${id}`)).share.status).toBe(status))
    const other = await create()
    await reaches(other, 'available')

    async function expectOutage() {
      await eventually(() => expect(agent.output()).toContain('Mount its disk'))
      expect(await pidsIn(host.made()[0])).toEqual([])
      expect(readdirSync(host.shareDir)).toEqual([])
    }
    async function expectReturn() {
      await mount()
      await eventually(async () => expect(await client.read(location, 'note')).toBe('on the disk'))
    }

    await unmount()
    await expectOutage()
    const refused = await create()
    await site.manila('DELETE', `/shares/${other}`)
    await Promise.all([reaches(refused, 'error'), reaches(other, 'error_deleting')])
    expect(JSON.stringify(await site.manila('GET', `/messages?resource_id=${refused}`))).toContain('Mount its disk')
    await expectOutage()
    await expectReturn()

    await agent.stop()
    await unmount()
    rmSync(host.stateDir, { recursive: true })
    agent = start()
    await expectOutage()
    await expectReturn()

    // An earlier release left no note that the disk has been used, and Berth does not list a share that is going.
    await agent.stop()
    await unmount()
    rmSync(join(host.stateDir, 'share-dir-used'))
    await site.manila('DELETE', `/shares/${share.id}`)
    agent = start()
    await reaches(share.id, 'error_deleting')
    await expectOutage()
  })

  test('two tenants with one CIDR on different VXLANs each reach only their own share', async () => {
    const site = await storageSite(['a'])
    const [storage, compute] = [
      await site.host('a', { tunnelIp: '192.0.2.1' }),
      await site.host('b', { tunnelIp: '192.0.2.2' }),
    ]
    await Promise.all([storage.startAgent('--dhcp', 'off'), compute.startAgent()])
    const tenants = []
    for (const name of ['red', 'blue']) {
      const network = await site.create('network', { name })
      const subnet = await site.subnet(network, '10.0.0.0/24', {
        allocation_pools: [{ start: '10.0.0.10', end: '10.0.0.11' }],
      })
      const share = await site.share(subnet)
      await share.allow('0.0.0.0/0')
      const client = site.nfs(await site.guest(compute, network, { fixed_ips: [{ ip_address: '10.0.0.200' }] }))
      const [location] = await share.locations()
      expect(await client.write(location, 'name', name)).toBe(true)
      tenants.push({ name, client, location })
    }
    for (const [own, other] of [tenants, tenants.toReversed()]) {
      expect(await own.client.read(own.location, 'name')).toBe(own.name)
      for (const { address } of [own.location, other.location]) {
        expect(await own.client.read({ ...other.location, address }, 'name')).toBeUndefined()
      }
    }
  })

  test("on a routed network a server has its own rack's address, and serves the other rack", async () => {
    const site = await storageSite(['a'])
    await (await site.host('a', { networks: ['rack2'] })).startAgent('--dhcp', 'off')
    await site.router({ rack1: ['10.1.0.1/24'], rack2: ['10.2.0.1/24'] })
    const share = await site.share((await site.routedNetwork(['rack1', 'rack2'])).subnets[0])
    const [location] = await share.locations()
    expect(location.address).toMatch(/^10\.2\.0\./)
    await share.allow('10.1.0.200')
    const machine = await site.machine('rack1')
    await machine.ip('address add 10.1.0.200/24 dev eth0', 'route add default via 10.1.0.1')
    expect(await site.nfs(machine).write(location, 'note', 'from afar')).toBe(true)
  })

  test('a server on a service network is reached through the forwarder', async () => {
    const site = await storageSite(['a'], 'subnet_pool = service')
    await site.create('subnetpool', {
      name: 'service',
      shared: true,
      prefixes: ['10.254.0.0/16'],
      default_prefixlen: 28,
    })
    const host = await site.host('a', { tunnelIp: '192.0.2.1' })
    await host.startAgent()
    const network = await site.create('network', {})
    const share = await site.share(await site.subnet(network, '10.0.0.0/24'))
    await share.allow('10.0.0.0/24')
    const [location] = await share.locations()
    expect(location.address).toMatch(/^10\.254\./)

    const machine = await site.guest(host, network)
    const route = machine.lease.classless.split(' ')
    await machine.ip(`route add ${route.slice(1, 5).join('.')}/${route[0]} via ${route.slice(5, 9).join('.')}`)
    expect(await site.nfs(machine).write(location, 'note', 'forwarded')).toBe(true)
    await share.remove()
    await eventually(() => expect(host.made()).toEqual([expect.stringContaining('-dhcp-')]))
  })
})
