import type { Command } from 'commander'
import { connect } from '../../connect.ts'
import { columnsFor, examples, print, printRecord, printTable } from '../../output.ts'

interface Flags {
  readonly url?: string
  readonly type?: string[]
  readonly description?: string
}

function withSettings(command: Command): Command {
  const typesOf = (text: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...text.split(/[\s,]+/).filter(Boolean),
  ]
  return command
    .option('--type <types>', "such as port.created or host.*; may be repeated ('' for every event)", typesOf)
    .option('--description <text>', 'what it is for')
}

export function registerWebhooks(program: Command): void {
  const webhooks = program
    .command('webhooks')
    .description('have events posted to a URL')
    .addHelpText(
      'after',
      examples("berth webhooks add https://chat.example.org/hook --type 'host.*'", 'berth webhooks'),
    )

  webhooks
    .command('list', { isDefault: true })
    .description('list the webhooks')
    .action(async (_options: object, command: Command) => {
      const columns = columnsFor(['id', 'url', 'types', 'enabled', 'delivered_at', 'last_error'])
      printTable(command, await (await connect(command)).webhooks.list(), columns)
    })

  withSettings(webhooks.command('add <url>'))
    .description('add a webhook, and show its secret once')
    .action(async (url: string, { type: types, description }: Flags, command: Command) => {
      printRecord(command, await (await connect(command)).webhooks.create({ url, types, description }))
    })

  withSettings(webhooks.command('set <id>'))
    .description('change a webhook')
    .option('--url <url>', 'where to post')
    .action(async (id: string, { url, type: types, description }: Flags, command: Command) => {
      printRecord(command, await (await connect(command)).webhooks.update(id, { url, types, description }))
    })

  for (const [name, enabled, description] of [
    ['disable', false, 'let its events wait'],
    ['enable', true, 'send what has waited, and go on'],
  ] as const) {
    webhooks
      .command(`${name} <id>`)
      .description(description)
      .action(async (id: string, _options: object, command: Command) => {
        printRecord(command, await (await connect(command)).webhooks.update(id, { enabled }))
      })
  }

  webhooks
    .command('delete <id>')
    .description('delete a webhook')
    .action(async (id: string, _options: object, command: Command) => {
      await (await connect(command)).webhooks.delete(id)
      print(command, { deleted: id }, 'Deleted.')
    })
}
