import { type Drain, drainRoutes, type RemainingPort } from '../../../contract/native/drains.ts'
import type { Port } from '../../../core/network/model.ts'
import {
  type DrainKind,
  type Drain as Found,
  getDrain,
  remainingPorts,
  setDrained,
} from '../../../core/placement/drain.ts'
import type { Context } from '../../../core/platform/context.ts'
import { implement } from '../../http/endpoints.ts'
import { byId, takePage } from '../../http/pager.ts'

export const drainEndpoints = implement(drainRoutes, {
  'PUT /subnets/:id/drain': ({ ctx, params }) => change(ctx, 'subnet', params.id, true),
  'DELETE /subnets/:id/drain': ({ ctx, params }) => change(ctx, 'subnet', params.id, false),
  'GET /subnets/:id/drain': ({ ctx, params, query }) => show(ctx, 'subnet', params.id, query),
  'PUT /segments/:id/drain': ({ ctx, params }) => change(ctx, 'segment', params.id, true),
  'DELETE /segments/:id/drain': ({ ctx, params }) => change(ctx, 'segment', params.id, false),
  'GET /segments/:id/drain': ({ ctx, params, query }) => show(ctx, 'segment', params.id, query),
})

async function change(ctx: Context, kind: DrainKind, id: string, drained: boolean): Promise<{ drain: Drain }> {
  return { drain: renderDrain(await setDrained(ctx, kind, id, drained)) }
}

async function show(
  ctx: Context,
  kind: DrainKind,
  id: string,
  { after, limit }: { readonly after?: string; readonly limit?: number },
): Promise<{ drain: Drain; ports: RemainingPort[]; next?: string }> {
  const drain = renderDrain(await getDrain(ctx, kind, id))
  const ports = remainingPorts(ctx, kind, id, { after, pageSize: limit })
  return { drain, ...(await takePage('ports', ports, { cursorOf: byId, render: renderPort, limit })) }
}

function renderDrain({ kind, target, subnets }: Found): Drain {
  return {
    kind,
    id: target.id,
    name: target.name,
    network_id: target.networkId,
    drained: target.drained,
    subnets: subnets.map(({ subnet: { id, name, cidr }, drained, held }) => ({ id, name, cidr, drained, held })),
  }
}

function renderPort(port: Port): RemainingPort {
  return {
    id: port.id,
    name: port.name,
    project_id: port.projectId,
    device_owner: port.deviceOwner,
    device_id: port.deviceId,
    host: port.host,
    addresses: port.fixedIps.map(({ address }) => address),
  }
}
