import type { Command } from 'commander'
import type { ServiceApi } from '../../../client/services-api.ts'
import type { NewPoolBody } from '../../../client/services-types.ts'
import { act, type Invocation, PROJECT_OPTION, wholeNumber } from './actions.ts'

export const VNIC_COLUMNS = ['id', 'name', 'mac_address', 'addresses', 'instance_id', 'host']

/** Adds `berth services NAME VERB` to one service's command. */
type Verb = <Fields extends object = object>(
  usage: string,
  description: string,
  run: (api: ServiceApi, invocation: Invocation<Fields>) => Promise<unknown>,
  columns?: readonly string[],
) => Command

/** The management commands of one built-in service. */
export function registerManagement(services: Command, service: string): void {
  const parent = services.command(service).description(`manage the networks, ports and VNICs of ${service}`)
  const verb: Verb = (usage, description, run, columns) => {
    const command = parent.command(usage).description(description)
    act<never>(command, (invocation) => run(invocation.calls.of(service), invocation), columns)
    return command
  }
  const kind = (noun: string, key: keyof ServiceApi, columns: readonly string[], said = noun): void => {
    const list = verb(`${noun}-list`, `list each ${said}`, (api, { fields }) => api[key].list(fields), columns)
    if (key !== 'floatingPools') {
      list.option(...PROJECT_OPTION)
      verb(`${noun}-show <id>`, `show a ${said}`, (api, { first }) => api[key].get(first))
    }
    verb(`${noun}-delete <id>`, `delete a ${said}`, (api, { first }) => api[key].delete(first))
  }
  registerNetworks(verb, service)
  kind('network', 'networks', ['id', 'name', 'cidr', 'cidr_v6', 'vlan', 'project_id', 'gateway_host'])
  registerPlugs(verb)
  kind('port', 'ports', ['id', 'name', 'network_id', 'addresses', 'device_owner'])
  kind('vnic', 'vnics', VNIC_COLUMNS, 'VNIC')
  if (service === 'flat') return
  registerFloating(verb)
  kind('pool', 'floatingPools', ['id', 'name', 'cidr', 'physical_network'])
  kind('floating-ip', 'floatingIps', ['id', 'address', 'vnic_id', 'fixed_address'], 'floating address')
}

function withBlock(command: Command): Command {
  return command
    .option('--cidr <cidr>', 'the IPv4 block')
    .option('--gateway <address>', 'the IPv4 gateway (default: the first address)')
    .option('--first-address <address>', 'the first IPv4 address to hand out')
    .option('--last-address <address>', 'the last IPv4 address to hand out')
    .option('--physical-network <name>', 'default: physical_network in [services]')
    .option('--vlan <id>', 'the VLAN id', wholeNumber)
}

function registerNetworks(verb: Verb, service: string): void {
  const create = verb('network-create <name>', 'create a network', (api, { first, fields }) =>
    api.networks.create({ ...fields, name: first }),
  )
  withBlock(create)
    .option('--cidr-v6 <cidr>', 'the IPv6 block')
    .option('--gateway-v6 <address>', 'the IPv6 gateway (default: the first address)')
    .option('--dns <addresses>', 'name servers, with commas between', (text) => text.split(','))
    .option('--mtu <bytes>', 'the MTU', wholeNumber)
    .option('--no-firewall', 'do not filter what VNICs send')
  const set = verb('network-set <id>', 'change a network', (api, { first, fields }) =>
    api.networks.update(first, fields),
  )
    .option('--firewall', 'filter what VNICs send')
    .option('--no-firewall', 'do not filter what VNICs send')
  if (service === 'flat') return
  for (const command of [create, set]) command.option('--gateway-host <name>', 'the host that routes and does NAT')
  create.option('--no-dhcp', 'run no DHCP server').option('--dhcp-server <address>', 'use this DHCP server instead')
  if (service !== 'vlan') return
  create
    .option(...PROJECT_OPTION)
    .option('--vpn-address <address>', "the public address of the project's VPN")
    .option('--vpn-port <port>', 'its public port', wholeNumber)
}

function registerPlugs(verb: Verb): void {
  const withDestination = (command: Command): Command =>
    command
      .option('--port-id <id>', 'plug it into this port')
      .option('--network-id <id>', 'plug it into a new port on this network')
  verb('port-create', 'create a port, which holds an address', (api, { fields }) => api.ports.create(fields))
    .option('--name <name>', 'its name')
    .option('--network-id <id>', "its network (default: the project's first)")
    .option('--address <address>', 'its address')
    .option(...PROJECT_OPTION)
  withDestination(verb('vnic-create', 'create a VNIC', (api, { fields }) => api.vnics.create(fields)))
    .option('--name <name>', 'its name')
    .option('--mac-address <mac>', 'its MAC (admins only)')
    .option(...PROJECT_OPTION)
  withDestination(verb('vnic-plug <id>', 'plug a VNIC in', (api, { first, fields }) => api.vnics.plug(first, fields)))
  verb('vnic-unplug <id>', 'unplug a VNIC', (api, { first }) => api.vnics.unplug(first))
}

function registerFloating(verb: Verb): void {
  withBlock(
    verb<NewPoolBody>('pool-create <name>', 'create a pool of floating addresses', (api, { first, fields }) =>
      api.floatingPools.create({ ...fields, name: first }),
    ),
  )
  verb('floating-ip-create', 'take a floating address', (api, { fields }) => api.floatingIps.create(fields))
    .option('--vnic-id <id>', 'the VNIC to point it at')
    .option('--pool-id <id>', 'its pool (default: the first with an address left)')
    .option('--address <address>', 'the address (admins only)')
    .option(...PROJECT_OPTION)
  verb('floating-ip-set <id> [vnic]', 'point a floating address at a VNIC, or at none', (api, { first, args }) =>
    api.floatingIps.update(first, { vnic_id: args[1] ?? null }),
  )
}
