import type { EventEmitter } from 'node:events'
import type { Command } from 'commander'
import { examples } from './output.ts'

const MOST_OF_A_GROUP = 5

/**
 * Gives examples to every command that declares none: its group's that are about it, or else its plainest call. A
 * group without any shows one for each of its first commands.
 */
export function completeExamples(program: Command): void {
  program.addHelpText('afterAll', ({ command }) => (declared(command).length > 0 ? '' : examples(...derived(command))))
}

function derived(command: Command): string[] {
  const name = commandPath(command)
    .map((each) => each.name())
    .join(' ')
  const written = commandPath(command)
    .flatMap(declared)
    .filter((line) => `${line} `.includes(`${name} `))
  if (written.length > 0) return written
  if (command.commands.length > 0)
    return command.commands.slice(0, MOST_OF_A_GROUP).flatMap((sub) => derived(sub)[0] ?? [])
  const needed = command.registeredArguments.filter((argument) => argument.required)
  return [[name, ...needed.map((argument) => argument.name().toUpperCase())].join(' ')]
}

function commandPath(command: Command): Command[] {
  return command.parent ? [...commandPath(command.parent), command] : [command]
}

/** Commander keeps added help as listeners, so they are asked for it. */
function declared(command: Command): string[] {
  const texts: string[] = []
  const emitter = command as unknown as EventEmitter
  emitter.emit('afterHelp', { command, error: false, write: (text: string) => texts.push(text) })
  const [, block = ''] = /Examples:\n((?: {2}.*\n)+)/.exec(texts.join('')) ?? []
  return block.split('\n').flatMap((line) => line.trim() || [])
}
