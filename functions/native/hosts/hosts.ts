import * as v from 'valibot'
import type { TunnelPeer } from '../../../contract/native/hosts.ts'
import { HostSchema, PeerSchema, SegmentSchema, TUNNEL_TYPES } from '../../../contract/native/hosts.ts'
import { ipAddress, parse, text } from '../../../contract/values.ts'
import { hostSegments, segmentHosts, tunnelPeers } from '../../../core/hosts/mapping.ts'
import type { Host as StoredHost } from '../../../core/hosts/model.ts'
import {
  deleteHost,
  listHosts,
  MAX_BRIDGE_MAPPINGS,
  reportHost,
  showHost,
  updateHost,
} from '../../../core/hosts/reports.ts'
import { compareText, filtered, sortPage } from '../../http/page.ts'
import { next, PAGE_SIZE, PageQuery, takePage } from '../hosts-paging.ts'
import { type Route, route } from '../route.ts'
import { dhcpRoutes } from './dhcp.ts'
import { placementRoutes } from './placement.ts'
import { renderHost, renderSegment } from './render.ts'

function word(longest: number): v.GenericSchema<string, string> {
  const rule = 'must not be empty, begin or end with a space, or hold a control character'
  return v.pipe(text(longest), v.regex(/^(?!\s)\P{Cc}+(?<!\s)$/u, rule))
}

/** Valibot would take a list for an object, and drop the keys that every object has without a word. */
function mapOf<S extends v.GenericSchema>(schema: S, rule: string): S {
  const isMap = (input: unknown): boolean =>
    typeof input === 'object' &&
    input !== null &&
    !Array.isArray(input) &&
    !['__proto__', 'constructor', 'prototype'].some((key) => Object.hasOwn(input, key))
  return v.lazy((input) => (input === undefined || isMap(input) ? schema : v.custom(isMap, rule))) as unknown as S
}

const bridgeMappings = v.pipe(
  v.record(word(64), word(64)),
  v.maxEntries(MAX_BRIDGE_MAPPINGS, `must have at most ${MAX_BRIDGE_MAPPINGS} entries`),
)

const Report = v.strictObject({
  bridge_mappings: v.optional(
    mapOf(bridgeMappings, 'must be an object from physical networks to bridges, such as {"rack1": "br-ex"}'),
  ),
  tunnel_types: v.optional(v.array(v.picklist(TUNNEL_TYPES, 'must be vxlan, gre or geneve'), 'must be a list')),
  tunnel_ip: v.nullish(ipAddress),
  dhcp: v.optional(v.boolean('must be true or false')),
  availability_zone: v.nullish(word(255)),
})

const Decision = v.strictObject({
  enabled: v.optional(v.boolean('must be true or false')),
  description: v.nullish(text()),
})

const OneHost = v.object({ host: HostSchema })
const NewName = v.object({ name: word(255) })

export const hostRoutes: readonly Route[] = [
  route(
    {
      method: 'GET',
      path: '/hosts',
      summary: 'List hosts, in order of id',
      query: PageQuery,
      response: v.object({ hosts: v.array(HostSchema), next }),
    },
    async ({ ctx, query: { after, limit } }) => {
      const hosts = listHosts(ctx, { after, pageSize: limit && Math.min(limit + 1, 1000) })
      const page = await takePage(hosts, (host) => host.id, renderHost, limit)
      return { hosts: page.items, next: page.next }
    },
  ),
  route(
    {
      method: 'PUT',
      path: '/hosts/:name',
      summary: 'Report a host. This is also its heartbeat; a field that is left out keeps its value',
      body: v.optional(v.strictObject({ host: v.optional(mapOf(Report, 'must be an object')) })),
      response: OneHost,
    },
    async ({ ctx, params, body }) => {
      const host = await reportHost(ctx, parse(NewName, params).name, {
        bridgeMappings: body?.host?.bridge_mappings,
        tunnelTypes: body?.host?.tunnel_types,
        tunnelIp: body?.host?.tunnel_ip,
        dhcp: body?.host?.dhcp,
        zone: body?.host?.availability_zone,
      })
      return { host: renderHost(host) }
    },
  ),
  route(
    { method: 'GET', path: '/hosts/:name', summary: 'Show a host', response: OneHost },
    async ({ ctx, params }) => ({
      host: renderHost(await showHost(ctx, params.name)),
    }),
  ),
  route(
    {
      method: 'PATCH',
      path: '/hosts/:name',
      summary: 'Disable, enable or describe a host',
      body: v.strictObject({ host: mapOf(Decision, 'must be an object') }),
      response: OneHost,
    },
    async ({ ctx, params, body }) => ({ host: renderHost(await updateHost(ctx, params.name, body.host)) }),
  ),
  route({ method: 'DELETE', path: '/hosts/:name', summary: 'Delete a host' }, ({ ctx, params }) =>
    deleteHost(ctx, params.name),
  ),
  route(
    {
      method: 'GET',
      path: '/hosts/:name/segments',
      summary: 'List the segments that a host reaches',
      query: PageQuery,
      response: v.object({ segments: v.array(SegmentSchema), next }),
    },
    async ({ ctx, params, query }) => {
      const segments = hostSegments(ctx, params.name, { after: query.after })
      const page = await takePage(segments, (segment) => segment.id, renderSegment, query.limit)
      return { segments: page.items, next: page.next }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/hosts/:name/peers',
      summary: 'List the other hosts at which a tunnel from this one can end',
      query: PageQuery,
      response: v.object({ peers: v.array(PeerSchema), next }),
    },
    async ({ ctx, params, query: { after = '', limit } }) => {
      const peers = filtered(tunnelPeers(ctx, params.name), ({ tunnelIp }) => tunnelIp !== null)
      const sorted = await sortPage<StoredHost, string, TunnelPeer>(
        peers,
        { keyOf: ({ name }) => name, compare: compareText, after },
        {
          render: ({ name, tunnelIp, tunnelTypes }) => ({
            name,
            tunnel_ip: tunnelIp ?? '',
            tunnel_types: [...tunnelTypes],
          }),
          limit,
          bytes: PAGE_SIZE,
        },
      )
      return { peers: sorted.items, next: sorted.more ? sorted.items.at(-1)?.name : undefined }
    },
  ),
  route(
    {
      method: 'GET',
      path: '/segments/:id/hosts',
      summary: 'List the hosts that reach a segment, silent and disabled ones included',
      response: v.object({ hosts: v.array(v.string()) }),
    },
    async ({ ctx, params }) => ({ hosts: (await segmentHosts(ctx, params.id)).map((host) => host.name) }),
  ),
  ...dhcpRoutes,
  ...placementRoutes,
]
