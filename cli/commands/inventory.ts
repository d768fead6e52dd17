import { writeFile } from 'node:fs/promises'
import type { Command } from 'commander'
import { connect } from '../connect.ts'
import { examples, plural, print, printable } from '../output.ts'
import { Progress } from '../progress.ts'

interface ImportFlags {
  readonly fromCloud?: string
  readonly dryRun?: boolean
  readonly skipBad?: boolean
  readonly network?: string
}

/** `berth import`, `berth export` and `berth demo`. Their code is loaded when one runs, so others start quickly. */
export function register(program: Command): void {
  program
    .command('import [files...]')
    .description('bring in CSV from NetBox, phpIPAM, a spreadsheet or `berth export`, or a running Neutron')
    .option('--from-cloud <name>', 'read the Neutron of this entry of clouds.yaml instead of files')
    .option('--dry-run', 'check everything and say what would be imported, but write nothing')
    .option('--skip-bad', 'import the good rows even if others are bad')
    .option('--network <name>', 'the network for rows without a VRF (default: global)')
    .addHelpText(
      'after',
      examples(
        'berth import prefixes.csv ranges.csv addresses.csv --dry-run',
        'berth import servers.csv --network campus',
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

async function importAction(files: string[], flags: ImportFlags, command: Command): Promise<void> {
  const { fromCloud, dryRun } = flags
  if (files.length > 0 === (fromCloud !== undefined)) command.error('error: name files or --from-cloud, but not both')
  const { readFiles, runImport } = await import('../import/import.ts')
  const { describe } = await import('../import/report.ts')
  const { SourceCloud } = await import('../import/cloud/access.ts')
  const { readCloud } = await import('../import/cloud/neutron.ts')
  const client = await connect(command)
  const input =
    fromCloud === undefined ? readFiles(files) : await readCloud(await SourceCloud.open(fromCloud, process.env))
  const report = await runImport(client, input, { ...flags, progress: new Progress() })
  print(command, report, describe(report))
  if (report.faults.length === 0) return
  for (const { where, cause } of report.faults) console.error(printable(`${where}: ${cause}`))
  const faults = plural(report.faults.length, 'fault')
  if (report.written) throw new Error(`${faults}. The rest was imported; fix these and run the same command again.`)
  throw new Error(`${faults}, and nothing was written.${dryRun ? '' : ' Fix the input, or add --skip-bad.'}`)
}
