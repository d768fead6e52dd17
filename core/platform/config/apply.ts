import { requireRole } from '../access.ts'
import { type Context, elevated } from '../context.ts'
import { type BerthError, refusal } from '../errors.ts'
import { transact } from '../store/transaction.ts'
import { fault, schemaFaults } from './faults.ts'
import { type Ini, parseIni } from './ini.ts'
import { isManilaSection } from './manila-options.ts'
import { type ConfigChange, recordChanges } from './record.ts'
import { holdReliance } from './reliance.ts'
import { isHidden, withoutSecrets } from './secrets.ts'
import { CONFIG_KEY, configRow, type Sections } from './settings.ts'

const MOST_FAULTS = 50
const EMPTY = 'The file is empty. To return every setting to its default, apply a file that holds only [DEFAULT].'

/** Replaces the whole configuration with a file's, or refuses the file whole and says all that is wrong with it. */
export async function applyConfigFile(ctx: Context, text: string, { dryRun = false } = {}): Promise<ConfigChange[]> {
  requireRole(ctx, 'admin', 'Applying a configuration')
  const ini = parseIni(text)
  if (ini.faults.length > 0) throw refused(ini, ini.faults)
  const next = ini.sections
  const changes = await transact(ctx, async (tx) => {
    if (!dryRun) await holdReliance(tx)
    const row = await configRow(ctx, { fresh: true })
    const faults = await faultsOf(ctx, next, row?.data ?? {})
    if (faults.length > 0) throw refused(ini, faults)
    const found = differences(row?.data ?? {}, next)
    if (found.length > 0 && Object.keys(next).length === 0) throw refused(ini, [EMPTY])
    if (dryRun || found.length === 0) return found
    tx.save(CONFIG_KEY, row, next)
    await recordChanges(tx, found)
    return found
  })
  if (!dryRun && changes.length > 0) {
    await configRow(ctx, { fresh: true })
    ctx.log.info({ changes, user: ctx.caller.userId }, 'configuration applied')
    // The file is in force whatever happens here.
    for (const { configApplied } of ctx.domains) {
      await configApplied?.(elevated(ctx)).catch((err: unknown) => {
        ctx.log.warn({ err }, 'what follows from the configuration is left to the sweeper')
      })
    }
  }
  return changes
}

/** The configuration in force, without its secrets. */
export async function showConfig(ctx: Context): Promise<Sections> {
  requireRole(ctx, 'admin', 'Reading the configuration')
  return withoutSecrets((await configRow(ctx, { fresh: true }))?.data ?? {})
}

async function faultsOf(ctx: Context, next: Sections, current: Sections): Promise<string[]> {
  const known = ctx.domains.flatMap((domain) => domain.settings?.map(({ section }) => section) ?? [])
  const unknown = `is neither a back end (it has no driver), a network helper (no plugin) nor one of ${known.join(', ')}`
  const unused = `is a section of manila.conf that Berth does not use. Remove it. Berth's own are ${known.join(', ')}`
  const faults = [
    ...Object.keys(next).flatMap((name) =>
      known.includes(name) || ctx.domains.some((domain) => domain.ownsSection?.(next, name))
        ? []
        : fault(name, undefined, isManilaSection(name) ? unused : unknown),
    ),
    ...entriesOf(next).flatMap(([section, key, value]) =>
      isHidden(value) ? fault(section, key, 'holds the stars that stand for a secret. Write the secret itself') : [],
    ),
  ]
  for (const { settings = [], checkConfig } of ctx.domains) {
    const own = settings.flatMap(({ section, schema, keysIn }) => schemaFaults(section, schema, keysIn(ctx, next)))
    // A domain's own check may count on its sections being well formed.
    faults.push(...(own.length > 0 ? own : ((await checkConfig?.(ctx, next, current)) ?? [])))
  }
  return [...new Set(faults)]
}

function refused(ini: Ini, faults: readonly string[]): BerthError {
  const lines = faults.slice(0, MOST_FAULTS).map((text) => {
    const [, section, key] = /^\[([^\]]+)\] ?([^\s:]*)/.exec(text) ?? []
    const line = section && ini.lineOf(section, key)
    return line ? `line ${line}: ${text}` : text
  })
  if (faults.length > MOST_FAULTS) lines.push(`and ${faults.length - MOST_FAULTS} more.`)
  return refusal('invalid', `The configuration was refused, and nothing was changed:\n  ${lines.join('\n  ')}`)
}

function entriesOf(sections: Sections): [section: string, key: string, value: string][] {
  return Object.entries(sections).flatMap(([section, values]) =>
    Object.entries(values).map(([key, value]): [string, string, string] => [section, key, value]),
  )
}

function differences(before: Sections, after: Sections): ConfigChange[] {
  const left = new Map(entriesOf(before).map((entry) => [`${entry[0]}]${entry[1]}`, entry]))
  const changes: ConfigChange[] = []
  for (const [section, key, value] of entriesOf(after)) {
    const old = left.get(`${section}]${key}`)
    left.delete(`${section}]${key}`)
    if (old?.[2] !== value) changes.push({ section, key, change: old ? 'changed' : 'added' })
  }
  for (const [section, key] of left.values()) changes.push({ section, key, change: 'removed' })
  return changes
}
