import { type Command, InvalidArgumentError } from 'commander'
import type { HostView } from '../../../client/hosts.ts'
import { connect } from '../../connect.ts'
import { type Columns, examples, naturalOrder, print, printable, printRecord, printTable } from '../../output.ts'
import { registerDrain } from './drain.ts'
import { registerPlacement } from './placement.ts'

interface ReportOptions {
  readonly bridgeMappings?: Record<string, string>
  readonly tunnelTypes?: string[]
  readonly tunnelIp?: string
  readonly dhcp?: boolean
  readonly availabilityZone?: string
  readonly vifType?: string
  readonly vnicTypes?: string[]
  readonly activeWhen?: HostView['active_when']
}

const COLUMNS: Columns<HostView> = {
  name: (host) => host.name,
  'bridge mappings': (host) => Object.entries(host.bridge_mappings).map((pair) => pair.join(':')),
  tunnels: (host) => host.tunnel_types,
  dhcp: (host) => (host.dhcp ? 'yes' : 'no'),
  zone: (host) => host.availability_zone,
  state: (host) => [
    host.enabled ? 'enabled' : 'disabled',
    host.alive ? 'alive' : 'silent',
    ...(host.problems.length > 0 ? ['failing'] : []),
  ],
}

export function register(program: Command): void {
  const host = program.command('host').description('map hosts to segments, drain them and delete them')

  host
    .command('report <name>')
    .description('say what a host is attached to; what is left out keeps its value')
    .option('--bridge-mappings <list>', "PHYSICAL_NETWORK:BRIDGE,... ('' for none)", bridgeMappings)
    .option('--tunnel-types <list>', "any of vxlan,gre,geneve ('' for none)", (text, earlier: string[] = []) => [
      ...earlier,
      ...items(text),
    ])
    .option('--tunnel-ip <address>', "where its tunnels end ('' for none)")
    .option('--dhcp', 'it runs DHCP servers')
    .option('--no-dhcp', 'it runs none')
    .option('--availability-zone <zone>', 'its zone (at first: nova)')
    .option('--vif-type <type>', 'how Nova plugs ports there (at first: ovs)')
    .option(
      '--vnic-types <list>',
      "the VNIC types that it has, or 'all' (at first: all)",
      (text, earlier: string[] = []) => [...earlier, ...items(text)],
    )
    .option('--active-when <when>', "its ports are ACTIVE once 'reported' (at first), or once 'bound'")
    .addHelpText('after', examples('berth host report h1 --bridge-mappings rack1:br-ex'))
    .action(async (name: string, options: ReportOptions, command: Command) => {
      const reported = await (await connect(command)).hosts.report(name, {
        bridge_mappings: options.bridgeMappings,
        tunnel_types: options.tunnelTypes,
        tunnel_ip: options.tunnelIp === '' ? null : options.tunnelIp,
        dhcp: options.dhcp,
        availability_zone: options.availabilityZone,
        vif_type: options.vifType,
        vnic_types: options.vnicTypes?.includes('all') ? null : options.vnicTypes,
        active_when: options.activeWhen,
      })
      printHost(command, reported)
    })

  host
    .command('list')
    .description('list hosts')
    .option('--segment <id>', 'only those that reach this segment')
    .action(async ({ segment }: { segment?: string }, command: Command) => {
      const { hosts } = await connect(command)
      const reaching = segment === undefined ? undefined : new Set(await hosts.onSegment(segment))
      const listed = (await hosts.list()).filter(({ name }) => reaching?.has(name) ?? true)
      listed.sort((a, b) => naturalOrder(a.name, b.name))
      printTable(command, listed, COLUMNS)
    })

  host
    .command('show <name>')
    .description('show what a host last reported')
    .action(async (name: string, _, command: Command) => {
      printRecord(command, await (await connect(command)).hosts.get(name))
    })

  for (const [verb, enabled, description] of [
    ['disable', false, 'drain a host: offer it to no scheduler, and move its DHCP servers'],
    ['enable', true, 'offer a host to schedulers again'],
  ] as const) {
    host
      .command(`${verb} <name>`)
      .description(description)
      .action(async (name: string, _, command: Command) => {
        printHost(command, await (await connect(command)).hosts.update(name, { enabled }))
      })
  }

  host
    .command('delete <name>')
    .description('forget a host; its ports keep their addresses')
    .action(async (name: string, _, command: Command) => {
      await (await connect(command)).hosts.delete(name)
      print(command, { deleted: name }, `Deleted host ${printable(name)}.`)
    })

  registerPlacement(program)
  registerDrain(program)
}

function printHost(command: Command, host: HostView): void {
  if (command.optsWithGlobals().json) printRecord(command, host)
  else printTable(command, [host], COLUMNS)
}

function items(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || [])
}

/** Reads the form of Neutron's `bridge_mappings`. The option may be repeated. */
function bridgeMappings(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const mappings = new Map(Object.entries(earlier))
  for (const item of items(text)) {
    const [physical, bridge, ...rest] = item.split(':').map((part) => part.trim())
    if (!physical || !bridge || rest.length > 0) {
      throw new InvalidArgumentError(`Write '${printable(item)}' as PHYSICAL_NETWORK:BRIDGE, such as rack1:br-ex.`)
    }
    if (mappings.has(physical))
      throw new InvalidArgumentError(`${printable(physical)} is mapped twice. Give it one bridge.`)
    mappings.set(physical, bridge)
  }
  return Object.fromEntries(mappings)
}
