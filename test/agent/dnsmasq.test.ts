import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { dnsmasq } from '../../agent/design/dnsmasq.ts'
import { dhcpServer, lease, subnet } from './fixtures.ts'

function render(fields, metadata = false) {
  const { daemons, warnings } = dnsmasq(dhcpServer(fields), {
    folder: '/u',
    device: 'eth0',
    leaseSeconds: 600,
    metadata,
  })
  const [{ files, reload, initialFiles }] = daemons
  const lines = (name) => ({ ...files, ...reload.files, ...initialFiles })[name].split('\n').slice(0, -1)
  return {
    conf: lines('dnsmasq.conf'),
    hosts: lines('hosts'),
    options: lines('options'),
    leases: lines('leases'),
    warnings,
  }
}

function extra(opt_name, opt_value, ip_version = 4) {
  const { options, warnings } = render({ leases: [lease({ extra_dhcp_opts: [{ opt_name, opt_value, ip_version }] })] })
  return { lines: options.slice(3), warnings }
}

describe("dnsmasq's files", () => {
  test('give each port its address, as a lease that it holds already', () => {
    const { conf, hosts, leases, options } = render({})
    expect(conf).toContain('dhcp-range=set:subnet0,10.0.0.0,static,255.255.255.0,600')
    expect(hosts).toEqual(['fa:16:3e:00:00:09,set:port0,10.0.0.9'])
    expect(leases[0]).toBe('0 fa:16:3e:00:00:09 10.0.0.9 * *')
    expect(options).toEqual([
      'tag:subnet0,option:router,10.0.0.1',
      'tag:subnet0,option:dns-server',
      'tag:subnet0,option:mtu,1450',
    ])
  })

  test("leave out an address on another segment's subnet", () => {
    const { hosts } = render({ leases: [lease({ fixed_ips: [{ subnet_id: 'far', ip_address: '10.9.0.9' }] })] })
    expect(hosts.join()).not.toContain('10.9.0.9')
  })

  test.each([
    [null, null, 'static', false, true],
    [null, 'dhcpv6-stateful', 'static', false, true],
    ['dhcpv6-stateful', 'dhcpv6-stateful', 'static', true, true],
    [null, 'dhcpv6-stateless', 'static', false, false],
    ['dhcpv6-stateless', 'dhcpv6-stateless', 'ra-stateless', true, false],
    ['slaac', 'slaac', 'ra-only', true, false],
  ])('serve RA mode %s with address mode %s as %s', (ipv6_ra_mode, ipv6_address_mode, range, advertises, leases) => {
    const { conf, hosts } = render({
      subnets: [subnet({ id: 's6', ip_version: 6, cidr: 'fd00::/64', ipv6_ra_mode, ipv6_address_mode })],
      port: { mac_address: 'fa:16:3e:00:00:02', fixed_ips: [{ subnet_id: 's6', ip_address: 'fd00::2' }] },
      leases: [lease({ fixed_ips: [{ subnet_id: 's6', ip_address: 'fd00::9' }] })],
    })
    expect(conf).toContain(`dhcp-range=set:subnet0,fd00::,${range},64,600`)
    expect([conf.includes('enable-ra'), hosts[0].endsWith('[fd00::9]')]).toEqual([advertises, leases])
  })

  test('route to the metadata proxy by way of the server, and keep the default route', () => {
    expect(render({}, true).options).toContain('tag:subnet0,121,20:a9:fe:a9:fe:0a:00:00:02:00:0a:00:00:01')
  })

  test('keep as many routes as fit in the option, and name the rest', () => {
    const host_routes = Array.from({ length: 33 }, (_, n) => ({
      destination: `10.${n + 1}.0.0/24`,
      nexthop: '10.0.0.1',
    }))
    const { options, warnings } = render({ subnets: [subnet({ host_routes })] })
    const bytes = options[3].split(',')[2].split(':')
    expect([bytes.length, bytes.slice(-5).join(':')]).toEqual([31 * 8 + 5, '00:0a:00:00:01'])
    expect(warnings).toEqual([expect.stringContaining('Not served: 10.32.0.0/24, 10.33.0.0/24.')])
  })
})

describe("a port's extra option", () => {
  test.each([
    ['bootfile-name', 'pxelinux.0', 4, 'option:bootfile-name,pxelinux.0'],
    ['tag:!ipxe,67', 'http://10.0.0.3/boot?a=1', 4, 'tag:!ipxe,67,"http://10.0.0.3/boot?a=1"'],
    ['dns-server', 'fd00::53, fd00::54', 6, 'option6:dns-server,[fd00::53],[fd00::54]'],
    ['router', '', 4, 'option:router'],
    ['15', 'a" #\\', 4, '15,"a\\" #\\\\"'],
  ])('%s = %s is served', (name, value, family, line) => {
    expect(extra(name, value, family)).toEqual({ lines: [`tag:port0,${line}`], warnings: [] })
  })

  test.each([
    ['67', 'a\ntag:subnet0,3,10.0.0.66', 'control character'],
    ['67\n3', 'a', 'neither a word nor a number'],
    ['tag:subnet0,3', '10.0.0.66', 'neither a word nor a number'],
    ['67', `${'é'.repeat(505)}3,10.0.0.66`, 'too long'],
  ])('that could become another is left out (%#)', (name, value, why) => {
    expect(extra(name, value)).toEqual({ lines: [], warnings: [expect.stringContaining(why)] })
  })

  test('is never more than one line, for its own port, with one value', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab1,"\\ #\n\r\0:=é', 'tag:', 'option:') })
    const property = fc.property(fc.oneof(fc.constant('67'), text), text, (name, value) => {
      const { lines, warnings } = extra(name, value)
      expect(lines.length + warnings.length).toBe(1)
      for (const line of lines) expect(line).toMatch(/^tag:port0,(option:)?\w+(,[\w:,]+|,"([^"\\]|\\["\\])*")?$/)
    })
    fc.assert(property, { seed: 1, numRuns: 500 })
  })
})
