import type { Command } from 'commander'
import type { Status } from '../../client/status.ts'
import { connect } from '../connect.ts'
import { examples, plural, print, printable } from '../output.ts'

export function register(program: Command): void {
  program
    .command('status')
    .description('say what needs attention in the whole deployment; exits with 1 if anything does')
    .addHelpText('after', examples('berth status', 'berth status --json'))
    .action(async (_options: object, command: Command) => {
      const status = await (await connect(command)).status.get()
      print(command, status, describe(status).map(printable).join('\n'))
      if (status.concerns.length > 0) process.exitCode = 1
    })
}

function describe({ concerns, omitted, hosts, unmeasured_subnets: unmeasured }: Status): string[] {
  const words = (kind: string): string => kind.replace('_', ' ')
  const states = Object.entries(hosts).flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []))
  return [
    ...concerns.map(
      ({ kind, name, message, since }) => `${words(kind)} ${name}: ${message}${since ? ` (since ${since})` : ''}`,
    ),
    ...Object.entries(omitted).map(([kind, count]) => `And ${plural(count, `more ${words(kind)}`)}.`),
    ...(concerns.length === 0 ? ['Nothing needs attention.'] : []),
    ...(unmeasured > 0 ? [`There was no time to measure ${plural(unmeasured, 'subnet')}. Run this again.`] : []),
    `Hosts: ${states.join(', ') || 'none'}.`,
  ]
}
