import { hostRoutes, type ParsedHostReport } from '../../../contract/native/hosts.ts'
import { statusOf } from '../../../contract/neutron/bindings.ts'
import { hostSegments, segmentHosts, tunnelPeers } from '../../../core/hosts/mapping.ts'
import { reportPort } from '../../../core/hosts/port-status.ts'
import {
  deleteHost,
  type HostReport,
  listHosts,
  reportHost,
  showHost,
  updateHost,
} from '../../../core/hosts/reports.ts'
import { implement } from '../../http/endpoints.ts'
import { filtered } from '../../http/page.ts'
import { byId, takePage } from '../../http/pager.ts'
import { renderHost, renderPeer, renderSegment } from './render.ts'

export function reportOf(host: ParsedHostReport): HostReport {
  return {
    bridgeMappings: host.bridge_mappings,
    tunnelTypes: host.tunnel_types,
    tunnelIp: host.tunnel_ip,
    dhcp: host.dhcp,
    zone: host.availability_zone,
    vifType: host.vif_type,
    vnicTypes: host.vnic_types,
    activeWhen: host.active_when,
    storage: host.storage && {
      total: host.storage.total_gb,
      free: host.storage.free_gb,
      volumes: host.storage.volumes,
      snapshots: host.storage.snapshots,
    },
  }
}

export const hostEndpoints = implement(hostRoutes, {
  'GET /hosts': async ({ ctx, query: { after, limit } }) => {
    const hosts = listHosts(ctx, { after, pageSize: limit && Math.min(limit + 1, 1000) })
    return takePage('hosts', hosts, { cursorOf: byId, render: renderHost, limit })
  },
  'PUT /hosts/:name': async ({ ctx, params, body }) => {
    const host = await reportHost(ctx, params.name, reportOf(body?.host ?? {}))
    return { host: renderHost(host) }
  },
  'GET /hosts/:name': async ({ ctx, params }) => ({
    host: renderHost(await showHost(ctx, params.name)),
  }),
  'PATCH /hosts/:name': async ({ ctx, params, body }) => ({
    host: renderHost(await updateHost(ctx, params.name, body.host)),
  }),
  'DELETE /hosts/:name': ({ ctx, params }) => deleteHost(ctx, params.name),
  'PUT /hosts/:name/ports/:id': async ({ ctx, params: { name, id }, body: { port } }) => {
    const said = { plugged: port.status === 'ACTIVE', downReason: port.reason || null }
    const stored = await reportPort(ctx, name, id, said)
    return { port: { id, status: statusOf(stored), reason: stored.downReason } }
  },
  'GET /hosts/:name/segments': async ({ ctx, params, query }) => {
    const segments = hostSegments(ctx, params.name, { after: query.after })
    return takePage('segments', segments, { cursorOf: byId, render: renderSegment, limit: query.limit })
  },
  'GET /hosts/:name/peers': async ({ ctx, params, query: { after, limit } }) => {
    const peers = filtered(tunnelPeers(ctx, params.name), ({ tunnelIp }) => tunnelIp !== null)
    return takePage('peers', peers, { cursorOf: ({ name }) => name, render: renderPeer, limit, sort: { after } })
  },
  'GET /segments/:id/hosts': async ({ ctx, params }) => ({
    hosts: (await segmentHosts(ctx, params.id)).map((host) => host.name),
  }),
})
