import { type Command, InvalidArgumentError } from 'commander'
import type { ServiceCalls } from '../../../client/services.ts'
import { connect } from '../../connect.ts'
import { columnsFor, print, printRecord, printTable } from '../../output.ts'

export const PROJECT_OPTION = ['--project <project>', 'act for this project, by id or name (admins only)'] as const

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

export interface Invocation<Fields> {
  readonly calls: ServiceCalls
  /** The first argument, and all of them. */
  readonly first: string
  readonly args: readonly string[]
  /** The options, named as the API names them, with `--project` resolved to `project_id`. */
  readonly fields: Fields
}

/** Sets a command's action. It prints what `run` answers: a list with `columns`, an object by field, text as it is. */
export function act<Fields extends object = object>(
  command: Command,
  run: (invocation: Invocation<Fields>) => Promise<unknown>,
  columns: readonly string[] = [],
): void {
  command.action(async () => {
    const calls = (await connect(command)).services
    const { project, ...options } = command.opts()
    const named = Object.entries(options).map(([name, value]) => [name.replace(/[A-Z]/g, '_$&').toLowerCase(), value])
    if (project !== undefined) named.push(['project_id', (await calls.association(project)).project_id])
    const { args } = command
    const result = await run({ calls, first: args[0] ?? '', args, fields: Object.fromEntries(named) })
    if (Array.isArray(result)) printTable(command, result, columnsFor(columns))
    else if (typeof result === 'string') print(command, { text: result }, result)
    else if (result) printRecord(command, result)
    else if (command.optsWithGlobals().json) print(command, null, '')
  })
}
