import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { renderFirewall } from '../../../agent/render/firewall.ts'
import { renderInterfaces } from '../../../agent/render/interfaces.ts'
import { renderLibvirtInterface } from '../../../agent/render/libvirt.ts'
import { AWKWARD_NAME } from '../../core/services/info.ts'
import { openSite } from '../../core/services/site.ts'

const DOMAIN_SCHEMA = '/usr/share/libvirt/schemas/domain.rng'

function run(command: string, args: string[], input?: string) {
  return execFileSync(command, args, { input, encoding: 'utf8', stdio: 'pipe' })
}

/** The network info of one dual-stack VNIC of each service, as the API gives it. */
async function fourVnics() {
  const { project, admin } = await openSite()
  const infos = []
  for (const [n, service] of ['flat', 'flat_dhcp', 'vlan', 'l2_only'].entries()) {
    const own = await project(`a${n}`, service)
    await own.addNetwork({ name: AWKWARD_NAME, cidr_v6: `2001:db8:${n + 1}::/64`, dns: ['192.0.2.53'] })
    const { id } = await own.vnics.create({ name: AWKWARD_NAME })
    await admin.setUp('h1', [id])
    infos.push(await own.calls.networkInfo(id))
  }
  return infos
}

test('ifupdown parses the interfaces file', async () => {
  const infos = await fourVnics()
  const folder = mkdtempSync(join(tmpdir(), 'berth-interfaces-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const file = join(folder, 'interfaces')
  writeFileSync(file, renderInterfaces(infos))
  const query = (...args) => run('ifquery', ['--interfaces', file, '--state-dir', folder, ...args])

  expect(query('--list').split('\n')).toEqual(['lo', 'eth0', 'eth1', 'eth2', 'eth3', ''])
  const [{ ip_address, address_v6, gateway, gateway_v6 }] = infos
  expect(query('eth0').split('\n')).toEqual(
    expect.arrayContaining([
      ...[ip_address, address_v6].map((address) => `address: ${address}`),
      ...[gateway, gateway_v6].map((address) => `gateway: ${address}`),
      'dns-nameservers: 192.0.2.53',
    ]),
  )
  for (const device of ['lo', 'eth0', 'eth1', 'eth2', 'eth3']) expect(query(device)).not.toContain('echo')
})

test("libvirt's schema accepts the XML", async () => {
  const validate = (devices) => {
    const domain = `<domain type="qemu"><name>a</name><os><type>hvm</type></os><devices>${devices}</devices></domain>`
    return run('xmllint', ['--relaxng', DOMAIN_SCHEMA, '--xpath', 'count(//devices//*)', '-'], domain)
  }
  const devices = (await fourVnics()).map(renderLibvirtInterface).join('')
  expect(validate(devices).trim()).toBe('24')
  expect(() => validate(devices.replace('<mac address', '<mac adress'))).toThrow(/fails to validate/)
})

test('nftables loads the firewall rules, and loading them again replaces them', async () => {
  const infos = await fourVnics()
  const rules = renderFirewall(infos)
  const load = (script) => run('unshare', ['--net', 'sh', '-c', 'nft -f - && nft list ruleset'], script)
  const loaded = load(rules)
  for (const { tap } of infos) expect(loaded).toContain(`iifname "${tap}" jump from_vnic`)
  expect(load(rules + rules)).toBe(loaded)
})
