import pMap from 'p-map'
import { positionOf } from '../../hosts/feed-parts.ts'
import { peersFor } from '../../hosts/topics/peers.ts'
import { configSignal, hostSignal, networkSignal, portSignal } from '../../hosts/topics/signals.ts'
import { defineTopic, type Entry, idsOfSort, statesOf } from '../../hosts/topics/type.ts'
import { ports } from '../../network/model.ts'
import type { Context } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { subjectOf } from '../../platform/events/changes.ts'
import { untilReadable } from '../../platform/events/reactions.ts'
import type { Row } from '../../platform/store/item.ts'
import { byAny } from '../../platform/store/lookup.ts'
import { FAN_OUT, inBatches } from '../../platform/store/read.ts'
import { listBackends, soleServerId } from '../backends/backends.ts'
import { partsOf, type ServiceNetwork, STORAGE_TOPIC, serviceNetworks } from '../backends/helpers/service-network.ts'
import { type AccessRule, accessRules, hostOf, type Share, type ShareServer, shareServers, shares } from '../model.ts'
import {
  allocationsOf,
  backendsOn,
  exportOf,
  forwarderOf,
  type HostedBackend,
  type HostedExport,
  isServed,
  runnerOf,
  type StoragePart,
  sharesAt,
  soleServerOf,
  soleServersOf,
} from './storage.ts'

/** `backends` is set in one entry, so that a host knows before its first share that tasks may come. */
export type StorageEntry = Omit<StoragePart, 'cursor'> & { readonly backends?: readonly string[] }

const PER_READ = 100

/** A host's back ends, its share servers as `server:ID`, and its forwarders as `forwarder:ID`. */
export const storageTopic = defineTopic<StorageEntry>({
  name: STORAGE_TOPIC,
  kinds: [shareServers.kind],
  async touched(ctx, all) {
    const changes = all as readonly Change<ShareServer>[]
    await untilReadable(ctx, shareServers, changes, ['backend'])
    const backends = await listBackends(ctx)
    return changes.flatMap(statesOf).flatMap(({ id, backend, host }) => {
      const key = backends.find(({ name }) => name === backend)?.host ?? hostOf(host)
      return key ? { key, id: `server:${id}` } : []
    })
  },
  async open(ctx, host, key) {
    if (key !== host.name) return undefined
    const backends = await backendsOn(ctx, key)
    const serverEntries = (rows: readonly Row<ShareServer>[]): Promise<Entry<StorageEntry>[]> => {
      const running = rows.filter(({ data }) => runnerOf(data, backends))
      return pMap(running, ({ data }) => serverEntry(ctx, data), { concurrency: FAN_OUT })
    }
    const forwarderEntries = (rows: readonly Row<ServiceNetwork>[]): Promise<Entry<StorageEntry>[]> => {
      const open = rows.filter(({ data }) => data.host === key && !data.closing)
      return pMap(open, ({ data }) => forwarderEntry(ctx, data), { concurrency: FAN_OUT })
    }
    const named = backends.length > 0 ? [backendsEntry(backends)] : []
    return {
      async *list(after) {
        const { stage, id } = positionOf(['backends', 'server', 'forwarder'], after)
        if (after === undefined) yield* named
        if (stage !== 'forwarder') {
          const entries = backends.map(({ name }) => ['backend', name] as const)
          const servers = byAny(ctx, shareServers, entries, { after: stage === 'server' ? id : undefined })
          for await (const rows of inBatches(servers, PER_READ)) yield* await serverEntries(rows)
        }
        const services = serviceNetworks.by(ctx, 'host', key, { after: stage === 'forwarder' ? id : undefined })
        for await (const rows of inBatches(services, PER_READ)) yield* await forwarderEntries(rows)
      },
      get: async (ids) => [
        ...named.filter(({ id }) => ids.includes(id)),
        ...(await serverEntries(await shareServers.getMany(ctx, idsOfSort('server', ids)))),
        ...(await forwarderEntries(await serviceNetworks.getMany(ctx, idsOfSort('forwarder', ids)))),
      ],
      dependsOn: [hostSignal.of(key), configSignal.of('all')],
    }
  },
})

/** It has the servers that stand for single_svm back ends, since those come and go with the configuration. */
function backendsEntry(backends: readonly HostedBackend[]): Entry<StorageEntry> {
  const servers = soleServersOf(backends).map(([, backend]) => soleServerOf(backend))
  const value = { servers, forwarders: [], backends: backends.map(({ name }) => name) }
  return { id: 'backends:all', value, follows: servers.map(({ id }) => exportTopic.of(id)) }
}

async function serverEntry(ctx: Context, server: ShareServer): Promise<Entry<StorageEntry>> {
  const { id, backend } = server
  const allocations = await allocationsOf(ctx, server)
  const entry = {
    id: `server:${id}`,
    dependsOn: server.allocations.flatMap(({ portId, outside }) => (outside ? [] : portSignal.of(portId))),
  }
  if (allocations.length === 0) return { ...entry, value: null }
  const follows = [exportTopic.of(id), ...allocations.flatMap(({ networkType: type }) => peersFor({ type }))]
  return { ...entry, follows, value: { servers: [{ id, backend, allocations, exports: [] }], forwarders: [] } }
}

async function forwarderEntry(ctx: Context, network: ServiceNetwork): Promise<Entry<StorageEntry>> {
  const { servicePortId, tenantPortId } = partsOf(network)
  const portIds = [servicePortId, tenantPortId]
  const [forwarders, held] = await Promise.all([forwarderOf(ctx, network), ports.getMany(ctx, portIds)])
  const links = forwarders.flatMap(({ service, tenant }) => [service, tenant])
  return {
    id: `forwarder:${network.id}`,
    value: forwarders.length > 0 ? { servers: [], forwarders } : null,
    follows: links.flatMap(({ networkType: type }) => peersFor({ type })),
    dependsOn: [...portIds.map(portSignal.of), ...held.map(({ data }) => networkSignal.of(data.networkId))],
  }
}

/** The shares that one server exports, each with its clients. */
export const exportTopic = defineTopic<HostedExport>({
  name: 'exports',
  kinds: [shares.kind, accessRules.kind],
  async touched(ctx, changes) {
    const ofShares = changes.filter(({ kind }) => kind === shares.kind) as Change<Share>[]
    const ofRules = changes.filter(({ kind }) => kind === accessRules.kind) as Change<AccessRule>[]
    await untilReadable(ctx, shares, ofShares, ['server'])
    await untilReadable(ctx, accessRules, ofRules, ['share'])
    const ruled = await shares.getMany(ctx, [...new Set(ofRules.map((change) => subjectOf(change).shareId))])
    const concerned = [...ofShares.flatMap(statesOf), ...ruled.map((row) => row.data)]
    return concerned.flatMap(({ id, serverId, backend }) =>
      backend ? { key: serverId ?? soleServerId(backend), id } : [],
    )
  },
  async open(ctx, host, key) {
    const [server, backends] = await Promise.all([shareServers.get(ctx, key), backendsOn(ctx, host.name)])
    const backend = server
      ? backends.find(({ name }) => name === server.data.backend)
      : new Map(soleServersOf(backends)).get(key)
    if (!backend) return undefined
    const serverId = server ? key : null
    const isHere = (share: Share): boolean => share.serverId === serverId && share.backend === backend.name
    const entriesOf = (rows: readonly Row<Share>[]): Promise<Entry<HostedExport>[]> => {
      const served = rows.map((row) => row.data).filter((share) => isHere(share) && isServed(share))
      return pMap(served, async (share) => ({ id: share.id, value: await exportOf(ctx, backend, share) }), {
        concurrency: FAN_OUT,
      })
    }
    return {
      async *list(after) {
        for await (const rows of inBatches(sharesAt(ctx, backend, serverId, { after }), PER_READ)) {
          yield* await entriesOf(rows)
        }
      },
      get: async (ids) => entriesOf(await shares.getMany(ctx, ids)),
      dependsOn: [configSignal.of('all')],
    }
  },
})
