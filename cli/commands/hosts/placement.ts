import { type Command, Option } from 'commander'
import type { BerthClient } from '../../../client/client.ts'
import type { AddressCounts, Aggregate, SegmentView } from '../../../client/hosts.ts'
import { connect } from '../../connect.ts'
import { type Columns, examples, naturalOrder, plural, print, printable, printTable } from '../../output.ts'
import { idOf } from './names.ts'

const SEGMENT: Columns<SegmentView> = {
  segment: (segment) => segment.id,
  name: (segment) => segment.name,
  type: (segment) => segment.network_type,
  physical: (segment) => segment.physical_network,
  tag: (segment) => segment.segmentation_id,
}

const CAPACITY_COLUMNS: Columns<Pick<Aggregate, 'inventory'>> = {
  'ipv4 free': ({ inventory }) => room(inventory.ipv4),
  'ipv6 free': ({ inventory }) => room(inventory.ipv6),
}

/** `berth segments` and `berth candidates`. */
export function registerPlacement(program: Command): void {
  program
    .command('segments [network]')
    .description("show segments with their hosts and free addresses: a network's, or those of every routed network")
    .option('--host <name>', 'only those that this host reaches')
    .addHelpText('after', examples('berth segments campus', 'berth segments --host h1'))
    .action(async (network: string | undefined, { host }: { host?: string }, command: Command) => {
      const client = await connect(command)
      if (host !== undefined && network === undefined) {
        return printTable(command, await client.hosts.segments(host), { ...SEGMENT, network: (row) => row.network_id })
      }
      const ids = network === undefined ? await routedNetworks(client) : [await idOf(client, 'network', network)]
      const aggregates: Aggregate[] = []
      for (const id of ids) aggregates.push(...(await client.hosts.aggregates(id)).sort(byPlace))
      printTable<Aggregate>(
        command,
        aggregates.filter(({ hosts }) => host === undefined || hosts.includes(host)),
        {
          ...SEGMENT,
          ...(network === undefined && { network: (row) => row.network_id }),
          hosts: ({ hosts }) => (hosts.length > 4 ? `${hosts.length} hosts` : hosts),
          ...CAPACITY_COLUMNS,
          ...(aggregates.some(drainOf) && { drained: drainOf }),
        },
      )
    })

  program
    .command('candidates [network]')
    .description('show the hosts that can take a new port on a network, or a given port')
    .option('--port <port>', 'the name or id of a port, in place of a network')
    .addOption(new Option('--device-owner <owner>', "the new port's, for subnets with service types").conflicts('port'))
    .addHelpText('after', examples('berth candidates campus', 'berth candidates --port web-1 --json'))
    .action(async (network: string | undefined, options: { port?: string; deviceOwner?: string }, command: Command) => {
      const subject = network ?? options.port
      if (subject === undefined || (network !== undefined && options.port !== undefined)) {
        return command.error('error: name either a network, or a port with --port')
      }
      const client = await connect(command)
      const found = await (network === undefined
        ? client.hosts.portCandidates(await idOf(client, 'port', subject))
        : client.hosts.networkCandidates(await idOf(client, 'network', subject), options.deviceOwner))
      if (command.optsWithGlobals().json || found.hosts.length === 0) {
        return print(command, found, 'No enabled host reaches a segment that can take the port.')
      }
      printTable(command, found.segments.sort(byPlace), {
        ...SEGMENT,
        hosts: (row) => row.host_count,
        ...CAPACITY_COLUMNS,
      })
      console.log(`\nHosts: ${found.hosts.map(printable).join(', ')}`)
    })
}

function room({ total, free }: AddressCounts): string | null {
  return total > 0 ? `${free} of ${total}` : null
}

function drainOf({ drained, drained_subnets: subnets }: Aggregate): string | null {
  return drained ? 'yes' : subnets.length > 0 ? plural(subnets.length, 'subnet') : null
}

function byPlace(a: SegmentView, b: SegmentView): number {
  return naturalOrder(a.physical_network ?? '', b.physical_network ?? '')
}

async function routedNetworks(client: BerthClient): Promise<string[]> {
  const networks = await client.networks.list({ fields: ['id', 'l2_adjacency'] })
  return networks.filter((network) => !network.l2_adjacency).map((network) => network.id)
}
