import { Argument, type Command, Option } from 'commander'
import type { BerthClient } from '../../../client/client.ts'
import type { Drain, RemainingPort } from '../../../client/drains.ts'
import { connect } from '../../connect.ts'
import { type Columns, examples, plural, print, printable, printTable } from '../../output.ts'
import { idOf } from './names.ts'

const KINDS = ['rack', 'segment', 'subnet'] as const

const PORT: Columns<RemainingPort> = {
  port: (port) => port.id,
  name: (port) => port.name,
  addresses: (port) => port.addresses,
  host: (port) => port.host,
  owner: (port) => port.device_owner,
  device: (port) => port.device_id,
}

export function registerDrain(program: Command): void {
  program
    .command('drain')
    .description('keep new ports out of a rack, a segment or a subnet, and show the ports that are still in it')
    .addArgument(new Argument('<kind>', 'a rack is every segment on a physical network').choices(KINDS))
    .argument('<name>', "a rack's physical network, or the name or id of a segment or subnet")
    .option('--undo', 'put it back in service')
    .addOption(new Option('--show', 'change nothing').conflicts('undo'))
    .addHelpText(
      'after',
      examples('berth drain rack rack3', 'berth drain rack rack3 --show', 'berth drain subnet rack3-b --undo'),
    )
    .action(drain)
}

async function drain(
  what: (typeof KINDS)[number],
  name: string,
  { undo, show }: { undo?: boolean; show?: boolean },
  command: Command,
): Promise<void> {
  const client = await connect(command)
  const kind = what === 'subnet' ? 'subnet' : 'segment'
  const ids = what === 'rack' ? await segmentsOn(client, name) : [await idOf(client, kind, name)]
  if (!show) for (const id of ids) await client.drains[undo ? 'undo' : 'start'](kind, id)
  const found = []
  for (const id of ids) found.push(await client.drains.get(kind, id))
  const drains = found.map((each) => each.drain)
  const ports = found.flatMap((each) => each.ports)
  const summary = ports.length === 0 ? 'No port is in it.' : `It holds ${plural(ports.length, 'port')}.`
  print(command, { drains, ports }, [...drains.flatMap(linesOf), summary].join('\n'))
  if (undo || ports.length === 0 || command.optsWithGlobals().json) return
  console.log()
  printTable(command, ports, PORT)
}

async function segmentsOn(client: BerthClient, rack: string): Promise<string[]> {
  const segments = await client.segments.list({ physical_network: rack, fields: 'id' })
  if (segments.length > 0) return segments.map(({ id }) => id)
  throw new Error(`No segment lies on the physical network '${rack}'. See them with: berth segments`)
}

function linesOf({ kind, id, name, network_id, drained, subnets }: Drain): string[] {
  const state = (out: boolean): string => (out ? 'drained' : 'in service')
  const title = `${kind === 'subnet' ? 'Subnet' : 'Segment'} ${printable(name || id)} of network ${network_id}`
  const bySegment = kind === 'subnet' && !drained && subnets.some((subnet) => subnet.drained)
  return [
    `${title} is ${bySegment ? 'drained with its segment' : state(drained)}.`,
    ...subnets.map((subnet) => `  ${subnet.cidr}: ${state(subnet.drained)}, ${subnet.held} held`),
  ]
}
