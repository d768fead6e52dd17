import { existsSync } from 'node:fs'
import { rename, writeFile } from 'node:fs/promises'
import type { Command } from 'commander'
import type { BerthClient } from '../../../client/client.ts'
import { ApiError } from '../../../client/errors.ts'
import type { BerthEvent } from '../../../client/events.ts'
import { connect } from '../../connect.ts'
import { examples, printable, printableJson, printTable } from '../../output.ts'
import { readTextFile } from '../../text-file.ts'
import { registerDeadLetters } from './dead-letters.ts'
import { registerWebhooks } from './webhooks.ts'

interface EventsOptions {
  follow?: boolean
  after?: string
  cursorFile?: string
  type?: string[]
  resource?: string
  project?: string
}

export function register(program: Command): void {
  program
    .command('events')
    .description('print the feed of changes; with --json, one event a line')
    .option('-f, --follow', 'keep printing events as they come')
    .option('--after <cursor>', 'start after this cursor, or "now" (default: at the oldest event kept)')
    .option('--cursor-file <file>', 'keep the cursor in this file, and resume from it if it exists')
    .option('--type <type...>', 'only these types, such as port.created or "port.*"')
    .option('--resource <id>', 'only the events of this resource')
    .option('--project <project>', 'the feed as this project sees it, by id or name')
    .addHelpText(
      'after',
      examples(
        'berth events --follow --after now',
        'berth events --follow --json --type "port.*" --cursor-file dns.cursor',
      ),
    )
    .action(printEvents)

  program
    .command('history <address>')
    .description('show who held an address, and when')
    .option('--network <id>', 'only on this network')
    .option('--at <time>', 'only at this time, such as 2030-01-31T12:00:00Z')
    .addHelpText('after', examples('berth history 192.0.2.10', 'berth history 2001:db8::10 --at 2030-01-31T12:00:00Z'))
    .action(async (address: string, { network, at }: { network?: string; at?: string }, command: Command) => {
      const { history, more } = await (await connect(command)).events.history(address, { network_id: network, at })
      printTable(command, history, {
        from: (holding) => holding.from,
        until: (holding) => holding.until ?? 'now',
        port: (holding) => holding.port_id,
        name: (holding) => holding.name,
        device: (holding) => holding.device_id,
        mac: (holding) => holding.mac_address,
        project: (holding) => holding.project_id,
        network: (holding) => holding.network_id,
      })
      if (more) console.error(`These are the latest ${history.length}. Narrow the search with --at or --network.`)
    })

  registerDeadLetters(program)
  registerWebhooks(program)
}

async function printEvents(options: EventsOptions, command: Command): Promise<void> {
  const { follow, cursorFile, type, resource, project } = options
  const format = command.optsWithGlobals().json ? printableJson : describe
  let saved = cursorFile === undefined ? undefined : readCursor(cursorFile)
  const client = await connect(command)
  const project_id = project && (await projectId(client, project))
  const query = { after: saved ?? options.after, type, resource_id: resource, project_id }
  const onOutage = (error: Error): void => {
    if (!follow) throw error
    console.error(printable(`${error.message} Still trying.`))
  }
  for await (const page of client.events.follow(query, { onOutage })) {
    // The cursor moves on only when the events have left this process.
    await writeAndFlush(page.events.map((event) => `${format(event)}\n`).join(''))
    if (cursorFile !== undefined && page.next !== saved) await writeCursor(cursorFile, page.next)
    saved = page.next
    if (!follow && !page.more) return
  }
}

/** What names no project is taken as an id: the events of a deleted project can still be read. */
async function projectId(client: BerthClient, idOrName: string): Promise<string> {
  if (/^[\da-f]{32}$/.test(idOrName)) return idOrName
  try {
    return (await client.services.association(idOrName)).project_id
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return idOrName
    throw error
  }
}

function describe({ time, type, resource_id, actor, before, after }: BerthEvent): string {
  const name = (after ?? before)?.name
  return printable([time, type.padEnd(24), resource_id, `by ${actor.user_id}`, name ?? ''].join('  ').trimEnd())
}

function writeAndFlush(text: string): Promise<void> {
  return new Promise((resolve, reject) => process.stdout.write(text, (error) => (error ? reject(error) : resolve())))
}

function readCursor(file: string): string | undefined {
  return (existsSync(file) && readTextFile(file).trim()) || undefined
}

/** By renaming, so that a crash leaves the old cursor or the new one. */
async function writeCursor(file: string, cursor: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`
  try {
    await writeFile(draft, `${cursor}\n`)
    await rename(draft, file)
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException
    throw new Error(`Cannot keep the cursor in ${file} (${code}). Name a file in a folder that you can write.`, {
      cause,
    })
  }
}
