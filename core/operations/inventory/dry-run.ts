import { prefix } from '../../ip/prefix.ts'
import { networkError } from '../../network/errors.ts'
import type { Segment } from '../../network/model.ts'
import { requireConfigured } from '../../network/segments/ranges/usable.ts'
import { wireSegment } from '../../network/segments/wiring.ts'
import { defaultPools, requireWellFormed } from '../../network/subnets/shape.ts'
import { chooseMtu } from '../../network/topology/mtu.ts'
import { requireRole } from '../../platform/access.ts'
import { type Context, nearDeadline } from '../../platform/context.ts'
import { newResource } from '../../platform/store/resource.ts'
import { Transaction } from '../../platform/store/transaction.ts'
import { matchOf } from '../../security/rules/match.ts'
import type { Entry, Outcome } from './model.ts'
import { outcomeOfError } from './outcome.ts'
import { defaultToReplace } from './security.ts'

/** Validates each entry alone and against the configuration, and writes nothing. Entries are not compared. */
export async function dryRunEntries(ctx: Context, entries: readonly Entry[]): Promise<Outcome[]> {
  requireRole(ctx, 'admin', 'Importing')
  const outcomes: Outcome[] = []
  for (const entry of entries) {
    if (nearDeadline(ctx)) outcomes.push({ outcome: 'unfinished' })
    else outcomes.push(await dryRun(ctx, entry).then((): Outcome => ({ outcome: 'acceptable' }), outcomeOfError))
  }
  return outcomes
}

async function dryRun(ctx: Context, entry: Entry): Promise<void> {
  if (entry.kind === 'segment_range') await requireConfigured(ctx, entry.type, entry.physicalNetwork)
  if (entry.kind === 'segment' || entry.kind === 'network') {
    const spec = entry.kind === 'segment' ? entry : entry.firstSegment
    const network = { id: spec?.networkId ?? entry.id, projectId: ctx.caller.projectId }
    // The transaction is never committed.
    const segment = await wireSegment(new Transaction(ctx, 1), network, [], spec ?? { id: entry.id })
    if (entry.kind === 'network') await requireMtu(ctx, segment, entry.mtu)
  }
  if (entry.kind === 'security_group') await defaultToReplace(ctx, entry)
  if (entry.kind === 'security_group_rule') matchOf(entry)
  if (entry.kind === 'subnet') {
    const block = prefix(entry.cidr)
    const pools = entry.pools ?? defaultPools(block, entry.gateway)
    const subnet = { ...newResource(ctx, entry.id), ...entry, projectId: '', family: block.family, pools }
    requireWellFormed(subnet)
  }
}

/** An import must keep its MTU, so the error advises changing the setting instead. */
async function requireMtu(ctx: Context, segment: Segment, mtu: number | undefined): Promise<void> {
  const wiring = { segments: [segment], subnets: [] }
  const most = await chooseMtu(ctx, wiring, undefined)
  if (mtu === undefined || mtu <= most) return void (await chooseMtu(ctx, wiring, mtu))
  const advice = `Raise physical_mtu under [network] in the configuration by ${mtu - most}.`
  throw networkError('invalid_mtu', `An MTU of ${mtu} is more than the ${most} that its segment can carry. ${advice}`)
}
