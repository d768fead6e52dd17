import { type Command, InvalidArgumentError } from 'commander'
import type { ServerSummary } from '../../client/shares.ts'
import { connect } from '../connect.ts'
import { type Columns, columnsFor, examples, print, printable, printTable } from '../output.ts'

const COLUMNS: Columns<ServerSummary> = {
  ...columnsFor(['id', 'host', 'status']),
  'update support': (server) => server.network_allocation_update_support,
}

export function register(program: Command): void {
  program
    .command('share')
    .description('what `openstack share` cannot do')
    .addHelpText('after', examples('berth share convert SHARE_ID'))
    .command('convert <ids...>')
    .description('move shares that are plain folders into volumes; their clients must mount them again')
    .action(async (ids: string[], _options: object, command: Command) => {
      const { shares } = await connect(command)
      for (const id of ids) await shares.convert(id)
      print(
        command,
        { ids },
        'Each share is migrating until it is done. `openstack share message list` shows a failure.',
      )
    })

  const servers = program
    .command('share-server')
    .description('what `openstack share server` cannot do')
    .addHelpText(
      'after',
      examples(
        'berth share-server set-capabilities SERVER_ID --network-allocation-update-support true',
        'berth share-server retry SERVER_ID',
      ),
    )

  servers
    .command('set-capabilities <ids...>')
    .description('change a capability that servers inherited from their driver')
    .requiredOption('--network-allocation-update-support <true|false>', 'whether they can take more subnets', flag)
    .action(async (ids: string[], options: { networkAllocationUpdateSupport: boolean }, command: Command) => {
      const capabilities = { network_allocation_update_support: options.networkAllocationUpdateSupport }
      const named = ids.flatMap((list) => list.split(',')).filter(Boolean)
      printTable(command, await (await connect(command)).shares.setCapabilities(named, capabilities), COLUMNS)
    })

  servers
    .command('retry <id>')
    .description("do again a server's set-up, update or deletion that failed")
    .action(async (id: string, _options: object, command: Command) => {
      const server = await (await connect(command)).shares.retry(id)
      if (server?.failure) throw new Error(printable(`Share server ${id} failed again. ${server.failure}`))
      print(command, server, printable(`Share server ${id} is ${server?.status ?? 'deleted'}.`))
    })
}

function flag(text: string): boolean {
  if (!/^(true|false)$/i.test(text)) throw new InvalidArgumentError('It must be true or false.')
  return text.toLowerCase() === 'true'
}
