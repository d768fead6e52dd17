import { Command, CommanderError } from 'commander'
import { ApiError, ConnectionError } from '../client/errors.ts'
import manifest from '../package.json' with { type: 'json' }
import * as admin from './commands/admin/admin.ts'
import * as agent from './commands/agent.ts'
import * as config from './commands/config.ts'
import * as events from './commands/events/events.ts'
import * as hosts from './commands/hosts/hosts.ts'
import * as identity from './commands/identity.ts'
import * as inventory from './commands/inventory.ts'
import * as serve from './commands/serve.ts'
import * as services from './commands/services/services.ts'
import * as shares from './commands/shares.ts'
import * as status from './commands/status.ts'
import * as tasks from './commands/tasks.ts'
import { completeExamples } from './help.ts'
import { examples, printableLines } from './output.ts'

const AREAS = [serve, status, identity, hosts, events, tasks, config, shares, services, agent, inventory, admin]

/** Documented in docs/reference/cli.md. */
const EXIT = { failed: 1, usage: 2, unreachable: 3, denied: 4 }

export function createProgram(): Command {
  const program = new Command('berth')
    .description('Addresses that work where a machine is. Networks, ports and shares are managed with `openstack`.')
    .version(manifest.version)
    .option('--os-cloud <name>', 'the entry of clouds.yaml to use (default: $OS_CLOUD)')
    .option('--json', 'print JSON instead of tables')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .showHelpAfterError('Add --help to see how the command is used.')
    .addHelpText('after', examples('berth serve', 'berth whoami', 'berth --os-cloud production whoami --json'))
    .exitOverride()
  for (const area of AREAS) area.register(program)
  completeExamples(program)
  return program
}

/** Runs one command. Whatever it throws becomes a message and an exit code. */
export async function run(args: readonly string[]): Promise<void> {
  await createProgram().parseAsync(args, { from: 'user' }).catch(report)
}

/** Tells the user of a failure, and sets the exit code. */
export function report(error: unknown): void {
  process.exitCode = exitCodeOf(error)
  if (error instanceof CommanderError) return
  const message = error instanceof Error ? error.message : String(error)
  console.error(process.env.BERTH_DEBUG ? error : `berth: ${printableLines(message)}`)
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage
  if (error instanceof ConnectionError) return EXIT.unreachable
  if (!(error instanceof ApiError)) return EXIT.failed
  if (error.status === 401 || error.status === 403) return EXIT.denied
  return error.status === 429 || error.status > 500 ? EXIT.unreachable : EXIT.failed
}
