import { formatPrefix, parsePrefix } from '../../ip/prefix.ts'
import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { BerthError, refusal } from '../../platform/errors.ts'
import { createServiceNetwork } from '../networks/create.ts'
import { deleteServiceNetwork, networksOf, type ServedNetwork } from '../networks/networks.ts'
import { recordsOf } from '../networks/records.ts'
import type { Kit, KitNetwork, NetworkService, SubnetSpec } from '../plugin.ts'

/** What a plug-in gets to work with, for a project that the caller is known to be allowed to act for. */
export function kitFor(ctx: Context, service: NetworkService, projectId: string): Kit {
  let creates = 0
  const creating = (): Context => forStep(ctx, `create-${++creates}`)
  return {
    service,
    projectId,
    context: ctx,
    networks: {
      async create(spec) {
        if (spec.shared) requireRole(ctx, 'admin', 'Creating a shared network')
        const subnets = spec.subnets?.map(canonical)
        return shown(await createServiceNetwork(creating(), service, projectId, () => ({ ...spec, subnets })))
      },
      list: async () => (await networksOf(ctx, service.name, projectId)).map(shown),
      delete: (id) => deleteServiceNetwork(ctx, service, id),
    },
    records: recordsOf(ctx, { service: service.name, projectId }, creating),
    refusal: (kind, message) => new BerthError(kind, kind, message),
  }
}

/** A request may create several things. Each step has an idempotency key of its own, so a repeat replays them in turn. */
export function forStep(ctx: Context, step: string): Context {
  const { idempotency } = ctx
  return { ...ctx, idempotency: idempotency && { ...idempotency, key: `${idempotency.key}#${step}` } }
}

function shown({ network, served }: ServedNetwork): KitNetwork {
  return { id: network.id, name: network.name, projectId: served.projectId }
}

function canonical(subnet: SubnetSpec): SubnetSpec {
  const block = parsePrefix(subnet.cidr)
  if (!block) throw refusal('invalid', `${JSON.stringify(subnet.cidr)} is not a CIDR. Write it like 192.0.2.0/24.`)
  return { ...subnet, cidr: formatPrefix(block) }
}
