import pMap from 'p-map'
import type { Context } from '../platform/context.ts'
import type { Sweep } from '../platform/domain.ts'
import type { Key } from '../platform/store/item.ts'
import { FAN_OUT, getRow } from '../platform/store/read.ts'
import { transact } from '../platform/store/transaction.ts'
import { enqueue } from '../platform/tasks/task.ts'
import { alert, problemsOf } from './health.ts'
import { allHeartbeats, type Cutoffs, type Heartbeat, isExpected, readCutoffs } from './heartbeats.ts'
import { getHost } from './model.ts'
import { dhcpOfferFollowers } from './reports.ts'

/** Acts once on each host that stops reporting: with an event, and by having its DHCP servers moved. */
export const silenceSweep: Sweep = {
  name: 'hosts.silence',
  async run(ctx) {
    const cutoffs = await readCutoffs(ctx)
    for await (const page of allHeartbeats(ctx)) {
      const turned = page.filter(({ data }) => fellSilent(data, cutoffs) || lossTurned(data, cutoffs))
      await pMap(turned, (row) => noteSilence(ctx, row, cutoffs), { concurrency: FAN_OUT })
    }
  },
}

/** Only a report ends this, so the grace after an absence of Berth's announces no return. */
function fellSilent(beat: Heartbeat, { aliveSince }: Cutoffs): boolean {
  return isExpected(beat) && !beat.silent && beat.at < aliveSince
}

/** Raising `silence_seconds` can also make a lost host count as alive again. */
function lossTurned(beat: Heartbeat, { lostBefore }: Cutoffs): boolean {
  return beat.dhcp && beat.missed !== beat.at < lostBefore
}

function noteSilence(ctx: Context, key: Key, cutoffs: Cutoffs): Promise<void> {
  return transact(ctx, async (tx) => {
    const row = await getRow<Heartbeat>(ctx, key)
    if (!row) return
    let beat = row.data
    const host = fellSilent(beat, cutoffs) ? (await getHost(ctx, beat.host))?.data : undefined
    if (host) {
      alert(tx, 'host_silent', host, beat.at, beat.failing ? await problemsOf(ctx, host.id) : [])
      beat = { ...beat, silent: true }
    }
    if (lossTurned(beat, cutoffs)) {
      for (const type of dhcpOfferFollowers.all(ctx))
        enqueue(tx, type, { subject: beat.host, input: { host: beat.host } })
      beat = { ...beat, missed: !beat.missed }
    }
    if (beat !== row.data) tx.replace(row, beat)
  })
}
