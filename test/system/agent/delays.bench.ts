import { setTimeout } from 'node:timers/promises'
import { test, vi } from 'vitest'
import { rounded } from '../../../bench/figure.ts'
import { median, timeOf } from '../../../bench/timing.ts'
import { createSite } from './site.ts'

const soon = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 20 })

function report(name: string, times: number[]) {
  console.log(
    `| ${name} | median ${rounded(median(times))} ms, longest of ${times.length} ${rounded(Math.max(...times))} ms |`,
  )
}

test('how long a change takes to reach real agents, at their default pace', async () => {
  const site = await createSite()
  const { network } = await site.routedNetwork(['rack1'])
  const [compute, dhcp] = [await site.host('c', { networks: ['rack1'] }), await site.host('d', { networks: ['rack1'] })]
  for (const host of [compute, dhcp]) host.command.splice(host.command.indexOf('--interval'), 2)
  await dhcp.startAgent()
  await compute.startAgent('--plug-ports', '--dhcp', 'off')
  const group = await site.create('security_group', {})
  const fields = { network_id: network.id, 'binding:host_id': compute.host, security_groups: [group.id] }
  const holds = (host, script: string) => async () => (await host.run(['sh', '-c', script])).code === 0

  const [plugs, leases, rules] = [[], [], []]
  for (let n = 0; n < 10; n++) {
    const port = await site.create('port', fields)
    const isActive = async () => (await site.call('GET', `/network/v2.0/ports/${port.id}`)).port.status === 'ACTIVE'
    const leased = timeOf(() => soon(holds(dhcp, `grep -rqs --include='*hosts*' ${port.mac_address} ${dhcp.stateDir}`)))
    await compute.ip(`link add name tap${port.id.slice(0, 11)} up type veth peer name guest${n}`)
    plugs.push(await timeOf(() => soon(isActive)))
    leases.push(await leased)
    await setTimeout(Math.random() * 1000)
  }
  for (const port of [41001, 41002, 41003]) {
    const range = { port_range_min: port, port_range_max: port }
    await site.create('security_group_rule', {
      security_group_id: group.id,
      direction: 'ingress',
      protocol: 'tcp',
      ...range,
    })
    rules.push(await timeOf(() => soon(holds(compute, `nft list ruleset | grep -q ${port} || { sleep 0.2; false; }`))))
  }
  report('From a tap to its port being ACTIVE', plugs)
  report('From a new port to its lease at the DHCP server', leases)
  report('From a new rule to its enforcement on a quiet host', rules)
})
