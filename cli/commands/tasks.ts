import { type Command, Option } from 'commander'
import type { TaskQuery } from '../../client/tasks.ts'
import { connect } from '../connect.ts'
import { columnsFor, examples, print, printable, printRecord, printTable } from '../output.ts'

export function register(program: Command): void {
  const tasks = program
    .command('tasks')
    .description('see and retry background work')
    .addHelpText('after', examples('berth tasks --state failed', 'berth tasks retry TASK_ID'))

  tasks
    .command('list', { isDefault: true })
    .description('list the tasks that are not done')
    .addOption(new Option('--state <state>', 'only tasks in this state').choices(['waiting', 'running', 'failed']))
    .option('--type <type>', 'only tasks of this type')
    .option('--subject <id>', 'only tasks about this resource')
    .option('--host <name>', "only tasks for this host's agent")
    .action(async (filter: TaskQuery, command: Command) => {
      const columns = columnsFor(['id', 'type', 'subject', 'host', 'state', 'attempts', 'last_error'])
      printTable(command, await (await connect(command)).tasks.list(filter), columns)
    })

  tasks
    .command('show <id>')
    .description('show one task')
    .action(async (id: string, _options: object, command: Command) => {
      printRecord(command, await (await connect(command)).tasks.get(id))
    })

  tasks
    .command('retry <id>')
    .description('give a failed task a new set of attempts')
    .action(async (id: string, _options: object, command: Command) => {
      const task = await (await connect(command)).tasks.retry(id)
      print(command, task, printable(`Task ${task.id} (${task.type}) will run again.`))
    })
}
