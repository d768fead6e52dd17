import { expect, test } from 'vitest'
import { antiSpoofingRules, renderFirewall } from '../../agent/render/firewall.ts'
import { renderInterfaces } from '../../agent/render/interfaces.ts'
import { renderLibvirtInterface } from '../../agent/render/libvirt.ts'
import { AWKWARD_NAME, info } from '../core/services/info.ts'

test('the interfaces file has a stanza for each family, and one default route of each', () => {
  expect(renderInterfaces([info()])).toBe(`auto lo
iface lo inet loopback

# VNIC "web" (02:00:00:00:00:01), on network "lab".
auto eth0
iface eth0 inet static
    address 10.1.0.5
    netmask 255.255.255.0
    broadcast 10.1.0.255
    gateway 10.1.0.1
    mtu 1500
    dns-nameservers 10.0.0.53
    up ip route replace 10.2.0.0/16 via 10.1.0.254 dev eth0
iface eth0 inet6 static
    address 2001:db8::5
    netmask 64
    gateway 2001:db8::1
    dns-nameservers 2001:db8::53
`)
  expect(renderInterfaces([info(), info()]).match(/gateway/g)).toHaveLength(2)
})

test('names change nothing but one comment line', () => {
  const awkward = info({ name: AWKWARD_NAME, network_name: AWKWARD_NAME })
  for (const render of [(vnic) => renderInterfaces([vnic]), renderLibvirtInterface]) {
    const plain = render(info()).split('\n')
    const changed = render(awkward)
      .split('\n')
      .filter((line, n) => line !== plain[n])
    expect(changed).toEqual([expect.stringMatching(/^(# [ -~]*\.| {2}<!-- ((?!--)[ -~])* -->)$/)])
  }
  expect(renderFirewall([awkward])).toBe(renderFirewall([info()]))
})

test('a value that is not what its field says is refused', () => {
  expect(() => renderInterfaces([info({ gateway: '10.1.0.1\nup echo' })])).toThrow(/not an IP address/)
  expect(() => renderLibvirtInterface(info({ bridge: 'br"0' }))).toThrow(/network device/)
  expect(() => renderLibvirtInterface(info({ bridge: null }))).toThrow(/Set it up first/)
  expect(() => renderFirewall([info({ mac_address: 'accept' })])).toThrow(/not a MAC/)
})

test('the firewall checks addresses where there are any, and can be switched off', () => {
  expect(antiSpoofingRules(info())).toContain('ether saddr 02:00:00:00:00:01 ip saddr 10.1.0.5 accept')
  expect(antiSpoofingRules(info())).toContain('ether saddr 02:00:00:00:00:01 ip6 saddr fe80::ff:fe00:1 accept')
  expect(antiSpoofingRules(info()).at(-1)).toBe('drop')
  expect(antiSpoofingRules(info({ allowed: null }))).toEqual(['ether saddr 02:00:00:00:00:01 accept', 'drop'])
  expect(antiSpoofingRules(info({ firewall: false }))).toEqual(['accept'])
})
