import type { Command } from 'commander'
import { connect } from '../../connect.ts'
import { examples, print, printRecord, printTable } from '../../output.ts'

export function registerDeadLetters(program: Command): void {
  const letters = program
    .command('dead-letters')
    .description('see and replay events that could not be delivered')
    .addHelpText('after', examples('berth dead-letters', 'berth dead-letters replay --all'))

  letters
    .command('list', { isDefault: true })
    .description('list the dead letters')
    .action(async (_options: object, command: Command) => {
      printTable(command, await (await connect(command)).events.deadLetters(), {
        id: (letter) => letter.id,
        consumer: (letter) => letter.consumer,
        created: (letter) => letter.created_at,
        error: (letter) => letter.error,
      })
    })

  letters
    .command('show <id>')
    .description('show a dead letter with its events')
    .action(async (id: string, _options: object, command: Command) => {
      printRecord(command, await (await connect(command)).events.deadLetter(id))
    })

  letters
    .command('replay [id...]')
    .description('deliver dead letters again')
    .option('--all', 'every dead letter')
    .action(async (given: string[], { all = false }: { all?: boolean }, command: Command) => {
      if (all === given.length > 0) command.error('error: name the dead letters to replay, or pass --all, but not both')
      const { events } = await connect(command)
      const ids = all ? (await events.deadLetters()).map((letter) => letter.id) : given
      for (const id of ids) await events.replay(id)
      print(command, { replayed: ids }, `Replaying ${ids.length}. Any that fail again will be listed again.`)
    })

  letters
    .command('discard <id...>')
    .description('delete dead letters without delivering them')
    .action(async (ids: string[], _options: object, command: Command) => {
      const { events } = await connect(command)
      for (const id of ids) await events.discard(id)
      print(command, { discarded: ids }, `Discarded ${ids.length}.`)
    })
}
