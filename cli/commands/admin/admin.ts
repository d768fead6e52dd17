import type { Command } from 'commander'
import type { Finding } from '../../../client/admin.ts'
import type { Verdict } from '../../../core/operations/check/live.ts'
import { connect } from '../../connect.ts'
import { examples, print, printable } from '../../output.ts'
import { Progress } from '../../progress.ts'
import type { Summary } from './backup-file.ts'
import type { CheckOptions } from './check.ts'

const MAX_LISTED = 100

// The work is imported when it is asked for: it brings the rules of every domain, which other commands need not load.

export function register(program: Command): void {
  program
    .command('check')
    .description('prove the stored data consistent; exits with 1 if it is not')
    .option('--repair', 'rebuild the indexes, claims, free lists and counts that are wrong')
    .option('--pause', 'pause writes while reading, to judge even what changes all the time')
    .addHelpText('after', examples('berth check', 'berth check --repair'))
    .action(async (options: CheckOptions, command: Command) => {
      const { checkDeployment } = await import('./check.ts')
      const { admin } = await connect(command)
      const verdict = await withProgress((progress) => checkDeployment(admin, options, progress))
      const { rows, findings, repaired, unsettled } = verdict
      const data = {
        rows,
        findings: findings.map(shown),
        repaired: repaired.map(shown),
        unsettled: unsettled.map(shown),
      }
      print(command, data, verdictText(verdict))
      if (findings.length > 0) process.exitCode = 1
    })

  program
    .command('backup <file>')
    .description('write everything to a file, secrets included, while writes go on')
    .option('--pause', 'refuse writes while reading, in place of reading again what they change')
    .addHelpText('after', examples('berth backup berth-$(date +%F).backup'))
    .action(async (file: string, options: { pause?: boolean }, command: Command) => {
      const { backUp } = await import('./backup.ts')
      const { admin } = await connect(command)
      const summary = await withProgress((progress) => backUp(admin, file, progress, options))
      const text = `Wrote ${summary.rows} rows to ${printable(file)}. It holds secrets: keep it private.`
      print(command, described(file, summary), text)
    })

  program
    .command('restore <file>')
    .description('load a backup into a deployment that holds nothing but its first admin')
    .option('--dry-run', 'only verify the file')
    .addHelpText('after', examples('berth restore berth.backup --dry-run', 'berth --os-cloud new restore berth.backup'))
    .action(async (file: string, { dryRun }: { dryRun?: boolean }, command: Command) => {
      const [{ restore }, { readBackup }] = await Promise.all([import('./backup.ts'), import('./backup-file.ts')])
      const summary = await withProgress(async (progress) =>
        dryRun ? readBackup(file, () => {}) : restore((await connect(command)).admin, file, progress),
      )
      const data = described(file, summary)
      const contents = `${data.rows} rows as of ${data.taken_at}`
      const restored = [
        `Restored ${contents}.`,
        "The backup's users, passwords and application credentials work now, but the first admin keeps the password",
        'that you used here. Tokens may have to be fetched again.',
      ]
      print(command, data, dryRun ? `The backup is sound, and holds ${contents}.` : restored.join('\n'))
    })
}

function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  const progress = new Progress()
  return work(progress).finally(() => progress.clear())
}

function described(file: string, { rows, sha256, taken_at }: Summary): Record<string, string | number> {
  return { file, rows, sha256, taken_at: new Date(taken_at).toISOString() }
}

function shown({ code, key, message, repair }: Finding): object {
  return { code, ...key, message, repairable: repair !== undefined }
}

function verdictText({ rows, findings, repaired, unsettled }: Verdict): string {
  const listed = (label: string, list: readonly Finding[]): string[] => [
    ...list.slice(0, MAX_LISTED).map(({ code, key, message }) => `${label}${code}: ${message} [${key.pk} ${key.sk}]`),
    ...(list.length > MAX_LISTED ? [`... and ${list.length - MAX_LISTED} more, which --json lists.`] : []),
  ]
  const lines = [...listed('repaired ', repaired), ...listed('', findings)]
  const repairable = findings.filter((finding) => finding.repair).length
  if (findings.length === 0) lines.push(`Checked ${rows} rows: no faults${repaired.length > 0 ? ' are left' : ''}.`)
  else lines.push(`Checked ${rows} rows: ${findings.length} fault(s), of which --repair can fix ${repairable}.`)
  if (unsettled.length > 0) {
    lines.push(`${unsettled.length} place(s) changed too fast to be judged. To judge them too, add --pause.`)
  }
  return lines.map(printable).join('\n')
}
