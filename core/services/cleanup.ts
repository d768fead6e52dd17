import { getHost, type Host, hosts } from '../hosts/model.ts'
import { ports } from '../network/model.ts'
import type { Context } from '../platform/context.ts'
import type { Change, Reaction } from '../platform/domain.ts'
import { subjectOf } from '../platform/events/changes.ts'
import { untilReadable } from '../platform/events/reactions.ts'
import { transact } from '../platform/store/transaction.ts'
import { planRelease } from './floating/floating.ts'
import { floatingIps, serviceNetworks, vnics } from './model.ts'
import { forgetNetwork } from './networks/networks.ts'
import { forgetProject } from './plugins/association.ts'
import { serviceSettings } from './settings.ts'
import { planSave, planUnplug, VNIC_OWNER } from './vnics/plugging.ts'

/** Removes what the services kept about something that another API deleted. */
export const cleanup: Reaction = {
  name: 'services.cleanup',
  kinds: ['port', 'network', 'host', 'project'],
  async react(ctx, change) {
    const { kind, before, after } = change
    if (!before || after) return
    if (kind === 'port') await forgetPort(ctx, before.id)
    else if (kind === 'network') await forgetNetwork(ctx, before.id)
    else if (kind === 'host') await replaceGateway(ctx, change as Change<Host>)
    else await forgetProject(ctx, before.id)
  },
}

function forgetPort(ctx: Context, id: string): Promise<void> {
  return transact(ctx, async (tx) => {
    const [vnic, floating] = await Promise.all([vnics.find(ctx, 'port', id), floatingIps.get(ctx, id)])
    if (vnic) await planSave(tx, vnic, { vnic: await planUnplug(tx, vnic.data) })
    if (floating) await planRelease(tx, floating)
  })
}

/** Hands each network that a deleted host routed to the configured gateway host, or else one with a VNIC on it. */
async function replaceGateway(ctx: Context, deletion: Change<Host>): Promise<void> {
  const { name } = subjectOf(deletion)
  await untilReadable(ctx, hosts, [deletion])
  const { gateway_host: configured } = await serviceSettings.read(ctx)
  if (configured === name || (await getHost(ctx, name))) return
  for await (const { data } of serviceNetworks.by(ctx, 'gateway', name)) {
    const gatewayHost = configured ?? (await anyHostOn(ctx, data.id))
    await transact(ctx, async (tx) => {
      const row = await serviceNetworks.get(ctx, data.id)
      if (row?.data.gatewayHost === name) serviceNetworks.update(tx, row, { ...row.data, gatewayHost })
    })
  }
}

async function anyHostOn(ctx: Context, networkId: string): Promise<string | null> {
  for await (const { data } of ports.by(ctx, 'network', networkId, { pageSize: 100 })) {
    if (data.deviceOwner === VNIC_OWNER && data.host !== '' && (await getHost(ctx, data.host))) return data.host
  }
  return null
}
