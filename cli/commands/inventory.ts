import { writeFile } from 'node:fs/promises'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { connect } from '../connect.ts'
import type { Nested } from '../import/networks/nesting.ts'
import type { PrefixLengths } from '../import/sheets/row-reader.ts'
import { examples, plural, print, printable } from '../output.ts'
import { Progress } from '../progress.ts'

interface ImportFlags {
  readonly fromCloud?: string
  readonly dryRun?: boolean
  readonly skipBad?: boolean
  readonly network?: string
  readonly column?: string[]
  readonly prefixLength?: PrefixLengths
  readonly nested?: Nested
}

/** `berth import`, `berth export` and `berth demo`. Their code is loaded when one runs, so others start quickly. */
export function register(program: Command): void {
  program
    .command('import [files...]')
    .description(
      'bring in CSV files or workbooks from NetBox, Nautobot, phpIPAM or `berth export`, or a running Neutron',
    )
    .option('--from-cloud <name>', 'read the Neutron of this entry of clouds.yaml instead of files')
    .option('--dry-run', 'check everything and say what would be imported, but write nothing')
    .option('--skip-bad', 'import the good rows even if others are bad')
    .option('--network <name>', 'the network for rows without a VRF (default: global)')
    .option('--column <heading=field>', 'say what a column holds; may be repeated', (flag, all: string[] = []) => [
      ...all,
      flag,
    ])
    .option('--prefix-length <n>', 'for addresses and prefixes without a mask; above 32 it is for IPv6', addLength)
    .addOption(
      new Option('--nested <which>', 'which of two nested prefixes in use becomes the subnet').choices([
        'inner',
        'outer',
      ]),
    )
    .addHelpText(
      'after',
      examples(
        'berth import prefixes.csv ranges.csv addresses.csv --dry-run',
        'berth import servers.csv --network campus --prefix-length 24',
        'berth import plan.xlsx --column Router=gateway --column Notes=ignore',
        'berth --os-cloud berth import --from-cloud old',
      ),
    )
    .action(importAction)

  program
    .command('export')
    .description('write networks, hosts and ports as CSV that `berth import` reads')
    .option('-o, --output <file>', 'write to this file instead of standard output')
    .addHelpText('after', examples('berth export -o inventory.csv', 'berth export | berth --os-cloud other import -'))
    .action(async ({ output }: { output?: string }, command: Command) => {
      const [{ exportRecords }, { toCsv }] = [await import('../export/export.ts'), await import('../export/format.ts')]
      const records = await exportRecords(await connect(command))
      const text = command.optsWithGlobals().json ? `${JSON.stringify(records, null, 2)}\n` : toCsv(records)
      if (output === undefined) return void process.stdout.write(text)
      await writeFile(output, text).catch((cause: Error) => {
        throw new Error(`Cannot write ${output}: ${cause.message}`, { cause })
      })
    })

  program
    .command('demo')
    .description('fill an empty deployment with a small data centre to look at')
    .addHelpText('after', examples('berth demo'))
    .action(async (_: unknown, command: Command) => {
      const { fillWithDemo } = await import('../demo/demo.ts')
      const client = await connect(command)
      await fillWithDemo(client, (line) => console.error(line))
      const url = `${client.connection.url}/console`
      print(command, { console: url }, `Look at it in the console: ${url}`)
    })
}

function addLength(text: string, lengths: PrefixLengths = {}): PrefixLengths {
  const length = Number(/^\/?(\d{1,3})$/.exec(text)?.[1])
  if (!(length >= 1 && length <= 128)) throw new InvalidArgumentError('It must be a number from 1 to 128.')
  return { ...lengths, [length > 32 ? 6 : 4]: length }
}

async function importAction(files: string[], flags: ImportFlags, command: Command): Promise<void> {
  const { fromCloud, dryRun } = flags
  if (files.length > 0 === (fromCloud !== undefined)) command.error('error: name files or --from-cloud, but not both')
  const { readFiles } = await import('../import/files/read.ts')
  const { runImport } = await import('../import/import.ts')
  const { describe } = await import('../import/report.ts')
  const { SourceCloud } = await import('../import/cloud/access.ts')
  const { readCloud } = await import('../import/cloud/neutron.ts')
  const client = await connect(command)
  const options = { ...flags, prefixLengths: flags.prefixLength, progress: new Progress() }
  const input =
    fromCloud === undefined
      ? await readFiles(files, options)
      : await readCloud(await SourceCloud.open(fromCloud, process.env))
  const report = await runImport(client, input, options)
  print(command, report, describe(report))
  if (report.faults.length === 0) return
  for (const { where, cause } of report.faults) console.error(printable(`${where}: ${cause}`))
  const faults = plural(report.faults.length, 'fault')
  if (report.written) throw new Error(`${faults}. The rest was imported; fix these and run the same command again.`)
  throw new Error(`${faults}, and nothing was written.${dryRun ? '' : ' Fix the input, or add --skip-bad.'}`)
}
