import { describe, expect, test } from 'vitest'
import { applyConfigFile, showConfig } from '../../../../core/platform/config/apply.ts'
import { listPools } from '../../../../core/share/backends/pools.ts'
import { deleteShareServer } from '../../../../core/share/servers/servers.ts'
import { deleteShare } from '../../../../core/share/shares/shares.ts'
import { type Config, createSite, FRONT, flatBackend, iniOf, managedBackend, TENANTS } from '../../../support/shares.ts'
import { ADMIN } from '../../../support/world.ts'

const front = (options: Config[string]) => ({ alpha: flatBackend(), front: { ...FRONT, ...options } })
const alpha = (options: Config[string]) => ({ alpha: flatBackend(options) })
const second = (options: Config[string], first = {}) => ({
  ...front(first),
  beta: flatBackend({ network_helper: 'back' }),
  back: { ...FRONT, ...options },
})

test('two back ends draw from their own helpers, in the spelling of the driver-modes specification', async () => {
  const helper = (name: string, net: string, mask: string, range: string) =>
    `[${name}]\nplugin=manila.network.simple.FlatNetworkHelper\nnetwork=${net}.0\nnetmask=${mask}\ngateway=${net}.1\nip_range=${range}\n`
  const backend = (n: number) => `[filer${n}]\ndriver=simulated\nmode=flat_multi_svm\nnetwork_helper=helper${n}\n...\n`
  const site = await createSite(
    `enabled_backends=filer1,filer2\n${backend(1)}${backend(2)}` +
      helper('helper1', '192.168.10', '255.255.255.0', '192.168.10.50-192.168.10.99') +
      helper('helper2', '10.2.0', '255.255.0.0', '10.2.100.0-10.2.100.255'),
  )
  const network = await site.network()
  const on = async (name: string) =>
    (await site.share(network, { type: await site.type({ share_backend_name: name }) })).exportLocations[0]?.path
  expect(await on('filer1')).toMatch(/^192\.168\.10\.[5-9]\d:/)
  expect(await on('filer2')).toMatch(/^10\.2\.100\.\d+:/)
})

test("manila.conf's spellings work, with a helper in a group, in the back end's section, or left to its default", async () => {
  const standalone = 'network_api_class = manila.network.standalone_network_plugin.StandaloneNetworkPlugin'
  const site = await createSite(`
    [DEFAULT]
    enabled_share_backends = grouped, inline, tenant, single
    default_share_type = default
    [grouped]
    share_driver = simulated
    driver_handles_share_servers = True
    share_backend_name = GOLD
    backend_availability_zone = az1
    network_config_group = net
    [net]
    ${standalone}
    standalone_network_plugin_gateway = 10.3.0.1
    standalone_network_plugin_mask = 24
    standalone_network_plugin_allowed_ip_ranges = 10.3.0.7
    standalone_network_plugin_network_type = vlan
    standalone_network_plugin_segmentation_id = 30
    standalone_network_plugin_mtu = 1400
    [inline]
    share_driver = simulated
    driver_handles_share_servers = true
    backend_availability_zone = az2
    ${standalone}
    standalone_network_plugin_gateway = FD00:0::1
    standalone_network_plugin_mask = ffff:ffff:ffff:ffff::
    standalone_network_plugin_allowed_ip_ranges = fd00::1-fd00::2
    network_plugin_ipv6_enabled = True
    [tenant]
    share_driver = simulated
    driver_handles_share_servers = True
    [single]
    share_driver = simulated
    driver_handles_share_servers = False
    [spare]
    share_driver = not.installed`)
  const modes = (await listPools(site.world.admin)).map(({ capabilities }) => capabilities.driver_mode)
  expect(modes).toEqual(['flat_multi_svm', 'flat_multi_svm', 'managed_multi_svm', 'single_svm'])
  const network = await site.network()
  const within = async (zone: string) => (await site.serverOf(await site.share(network, { zone }))).allocations
  expect(await within('az1')).toMatchObject([
    { address: '10.3.0.7', networkType: 'vlan', segmentationId: 30, mtu: 1400 },
  ])
  expect(await within('az2')).toMatchObject([{ address: 'fd00::2', cidr: 'fd00::/64' }])
})

test('a real option or section of manila.conf is not taken for a misspelling', async () => {
  const site = await createSite()
  const unused = 'is a Manila option that Berth does not use. Remove it'
  const misplaced = 'is a Manila option that Berth does not use in this section'
  const cases: [Config, string][] = [
    [{ DEFAULT: { enabled_share_protocols: 'NFS' } }, `[DEFAULT] enabled_share_protocols: ${unused}`],
    [{ DEFAULT: { transport_url: 'rabbit://mq' } }, `[DEFAULT] transport_url: ${unused}`],
    [alpha({ replication_domain: 'east' }), `[alpha] replication_domain: ${unused}`],
    [alpha({ netapp_login: 'admin' }), `[alpha] netapp_login: ${unused}`],
    [front({ neutron_physical_net_name: 'rack1' }), `[front] neutron_physical_net_name: ${unused}`],
    [{ DEFAULT: { share_backend_name: 'gold' } }, `[DEFAULT] share_backend_name: ${misplaced}`],
    [{ DEFAULT: { share_driver: 'simulated' } }, `[DEFAULT] share_driver: ${misplaced}`],
    [alpha({ default_share_type: 'gold' }), `[alpha] default_share_type: ${misplaced}`],
    [front({ neutron_subnet_id: 'x' }), `[front] neutron_subnet_id: ${misplaced}`],
    [{ database: { connection: 'sqlite://' } }, '[database]: is a section of manila.conf that Berth does not use'],
    [{ oslo_concurrency: { lock_path: '/tmp' } }, '[oslo_concurrency]: is a section of manila.conf'],
    [alpha({ replication_domian: 'east' }), '[alpha] replication_domian: is not a known option. Check its spelling'],
  ]
  for (const [config, message] of cases) {
    await expect.soft(applyConfigFile(site.world.admin, iniOf(config))).rejects.toThrow(message)
  }
})

test('a wrong file is refused whole, with section, key and cause', async () => {
  const site = await createSite()
  const before = await showConfig(site.world.admin)
  const wrong: [Config, string][] = [
    [{ alpah: { a: 1 } }, '[alpah]: is neither a back end'],
    [{ DEFAULT: { enabled_backend: 'x' } }, '[DEFAULT] enabled_backend: is not a known option'],
    [{ DEFAULT: { enabled_backends: 'constructor' } }, '[DEFAULT] enabled_backends: there is no section [constructor]'],
    [{ ...alpha({}), DEFAULT: { enabled_backends: 'alpha,alpha' } }, 'names alpha twice'],
    [{ allocation: { rest_seconds: 'soon' } }, '[allocation] rest_seconds: must be a whole number'],
    [{ quotas: { ports: 1 } }, '[quotas] ports: is not a known option'],
    [alpha({ driver: 'netapp' }), '[alpha] driver: "netapp" is not installed. Choose from simulated, ganesha'],
    [alpha({ share_driver: 'simulated' }), '[alpha] share_driver: means the same as driver'],
    [alpha({ mode: undefined }), '[alpha] mode: is required'],
    [alpha({ mode: 'flat' }), '[alpha] mode: must be one of single_svm, flat_multi_svm, managed_multi_svm, not "flat"'],
    [
      alpha({ driver: 'ganesha', mode: 'single_svm', network_helper: '' }),
      '[alpha] mode: the ganesha driver lacks single_svm',
    ],
    [alpha({ driver_handles_share_servers: false }), 'contradicts mode flat_multi_svm'],
    [alpha({ mode: 'single_svm' }), '[alpha] network_helper: does not apply to single_svm'],
    [alpha({ network_helper: undefined }), '[alpha] network_helper: is required'],
    [alpha({ network_helper: 'back' }), '[alpha] network_helper: there is no section [back]'],
    [{ alpha: managedBackend() }, '[alpha] network_helper: [front] serves flat_multi_svm, not managed_multi_svm'],
    [
      { ...alpha({ admin_network_helper: 'back' }), back: TENANTS },
      '[alpha] admin_network_helper: [back] must have one network',
    ],
    [alpha({ capacity_gb: '1 TB' }), '[alpha] capacity_gb: must be a whole number'],
    [alpha({ host: 'a@b' }), '[alpha] host: must be a host name'],
    [alpha({ fail_setup: 'maybe' }), '[alpha] fail_setup: must be true or false, not "maybe"'],
    [alpha({ driver: 'ganesha', allocations: 2 }), '[alpha] allocations: is not a known option'],
    [front({ plugin: 'nova' }), '[front] plugin: "nova" is not installed'],
    [front({ gateway: undefined }), '[front] gateway: is required'],
    [front({ gateway: '192.0.3.1' }), '[front] gateway: 192.0.3.1 is not a host address of 192.0.2.0/24'],
    [front({ gateway: '192.0.2.255' }), '[front] gateway'],
    [front({ network: '192.0.2.9' }), '[front] network: 192.0.2.9 has host bits set'],
    [front({ network: '192.0.2.0/25' }), '[front] netmask: 255.255.255.0 contradicts'],
    [front({ netmask: '255.0.255.0' }), '[front] netmask: "255.0.255.0" is neither'],
    [front({ netmask: undefined }), '[front] netmask: is required'],
    [front({ ip_range: '192.0.2.9-192.0.2.5' }), '[front] ip_range: 192.0.2.9-192.0.2.5 ends before it begins'],
    [front({ ip_range: '192.0.2.9-192.0.3.5' }), 'is not within 192.0.2.0/24'],
    [front({ ip_range: '192.0.2.0/28' }), 'is neither an address nor FIRST-LAST'],
    [front({ ip_range: '192.0.2.5-' }), 'is neither an address nor FIRST-LAST'],
    [front({ ip_range: '192.0.2.1' }), '[front] ip_range: leaves no address'],
    [front({ network_type: 'vlan', segmentation_id: 4095 }), '[front] segmentation_id: must be from 1 to 4094'],
    [front({ segmentation_id: 5 }), '[front] segmentation_id: needs a network_type'],
    [
      front({ netmask: undefined, standalone_network_plugin_mask: '33' }),
      '[front] standalone_network_plugin_mask: "33"',
    ],
    [{ ...front({}), segments: { physical_networks: 'rack1' } }, '[front] physical_network: must be one of'],
    [second({ ip_range: '192.0.2.200-192.0.2.210' }), '[back] ip_range: overlaps that of [front]'],
    [
      second({ physical_network: 'lan', ip_range: '192.0.2.210' }, { physical_network: 'lan' }),
      '[back] physical_network: [front] is on',
    ],
    [
      { alpha: managedBackend(), front: { ...TENANTS, network: 'a', subnet_pool: 'b' } },
      '[front] subnet_pool: cannot be combined',
    ],
  ]
  for (const [config, cause] of wrong) await expect(site.apply(config)).rejects.toThrow(cause)
  await expect(site.apply('# nothing\n')).rejects.toThrow('The file is empty')
  await expect(site.apply('[alpha]\ndriver = simulated')).rejects.toThrow('[DEFAULT] enabled_backends: is missing')
  expect(await showConfig(site.world.admin)).toEqual(before)
  await site.apply('[DEFAULT]')
  expect(await showConfig(site.world.admin)).toEqual({ DEFAULT: {} })
})

test('every fault is listed with its line', async () => {
  const site = await createSite()
  const refused = site.apply(
    'enabled_backends = a\n\n[a]\ndriver = simulated\nmode = x\ncolour = red\n[quotas]\nport = many',
  )
  await expect(refused).rejects.toThrow(/line 8: \[quotas\] port.*\n.*line 5: \[a\] mode.*\n.*line 6: \[a\] colour/)
})

test('a dry run lists the changes and makes none, and only admins may ask', async () => {
  const site = await createSite(alpha({ fail_setup: false }))
  const before = await site.world.rows()
  const text = iniOf({ ...front({ ip_range: '192.0.2.9' }), alpha: flatBackend({ capacity_gb: 5 }) })
  expect(await applyConfigFile(site.world.admin, text, { dryRun: true })).toEqual([
    { section: 'front', key: 'ip_range', change: 'changed' },
    { section: 'alpha', key: 'capacity_gb', change: 'added' },
    { section: 'alpha', key: 'fail_setup', change: 'removed' },
  ])
  expect(await site.apply(alpha({ fail_setup: false }))).toEqual([])
  expect(await site.world.rows()).toEqual(before)
  await expect(applyConfigFile(site.as(), text, { dryRun: true })).rejects.toMatchObject({ kind: 'forbidden' })
  await expect(showConfig(site.as())).rejects.toMatchObject({ kind: 'forbidden' })
})

test('secrets are never shown, logged or put in an event, and their stars are not taken for them', async () => {
  const spare = { driver: 'acme', array_password: 'hunter2', api_key: 'hunter2', url: 'https://root:hunter2@array/' }
  const config = {
    dhcp: { metadata_shared_secret: 'hunter2' },
    identity: { token_lifetime_seconds: 600 },
    spare,
    DEFAULT: { enabled_backends: '' },
  }
  const site = await createSite(config)
  const shown = await showConfig(site.world.admin)
  expect(shown).toMatchObject({
    identity: { token_lifetime_seconds: '600' },
    spare: { url: 'https://root:********@array/' },
  })
  const events = await site.events()
  expect(events).toContain('configuration.created')
  expect(JSON.stringify([shown, events, site.world.logged])).not.toContain('hunter2')
  await expect(site.apply(shown)).rejects.toThrow('[dhcp] metadata_shared_secret: holds the stars')
})

describe('a change that would strand what is in use', () => {
  test('is refused until the shares and servers are gone', async () => {
    const site = await createSite(front({ ip_range: '192.0.2.10' }))
    const share = await site.share(await site.network())
    const stranding: [Config, string][] = [
      [{}, '[DEFAULT] enabled_backends: leaves out alpha, which has 1 share(s) and 1 share server(s)'],
      [alpha({ driver: 'ganesha' }), '[alpha] driver: must stay simulated'],
      [alpha({ host: 'other' }), '[alpha] host: must stay berth'],
      [alpha({ availability_zone: 'az9' }), '[alpha] availability_zone: must stay nova'],
      [{ alpha: managedBackend(), front: TENANTS }, '[alpha] mode: must stay flat_multi_svm'],
      [{ ...alpha({ network_helper: 'back' }), back: FRONT }, '[alpha] network_helper: must stay front'],
      [{ ...alpha({}), front: { plugin: 'neutron', network: 'x' } }, '[front] plugin: cannot change'],
      [front({ netmask: '255.255.254.0' }), '[front] netmask: cannot change'],
      [front({ gateway: '192.0.2.2' }), '[front] gateway: cannot change'],
      [front({ ip_range: '192.0.2.11-192.0.2.20' }), '[front] ip_range: leaves out 192.0.2.10'],
    ]
    for (const [config, cause] of stranding) await expect(site.apply(config)).rejects.toThrow(cause)
    await site.apply({ ...front({ netmask: '24' }), alpha: flatBackend({ allocations: 2, capacity_gb: 9 }) })
    await deleteShare(site.as(), share.id)
    await expect(site.apply({})).rejects.toThrow('0 share(s) and 1 share server(s)')
    await deleteShareServer(site.world.admin, share.serverId ?? '')
    await site.apply({})
  })

  test('is refused, or the share is, when a first share races it', async () => {
    for (let round = 0; round < 5; round++) {
      const site = await createSite()
      const network = await site.network()
      const late = site.world.runtime.clock
        .sleep(round * 3)
        .then(() => applyConfigFile(site.world.as(ADMIN, site.world.instance()), iniOf({})))
      const [share, removed] = await Promise.all([
        site.share(network),
        late.then(
          () => true,
          () => false,
        ),
      ])
      expect(share).toMatchObject(removed ? { status: 'error', backend: null } : { status: 'available' })
    }
  })
})
