import { positionOf } from '../../hosts/feed-parts.ts'
import type { Host } from '../../hosts/model.ts'
import { rulesTopicOf } from '../../hosts/topics/bound-ports.ts'
import { peersFor } from '../../hosts/topics/peers.ts'
import { hostSignal, networkSignal, portSignal, signalOf } from '../../hosts/topics/signals.ts'
import { defineTopic, type Entry, idsOfSort, statesOf } from '../../hosts/topics/type.ts'
import type { Context } from '../../platform/context.ts'
import type { Change } from '../../platform/domain.ts'
import { untilReadable } from '../../platform/events/reactions.ts'
import type { Row } from '../../platform/store/item.ts'
import { inBatches } from '../../platform/store/read.ts'
import { type FloatingIp, floatingIps, type ServiceNetwork, serviceNetworks, type Vnic, vnics } from '../model.ts'
import { withTopologies } from '../networks/networks.ts'
import { floatingOn, type Gateway, gatewayOn, type PlumbingPart, vnicParts } from './plumbing.ts'

const PER_READ = 100

export const serviceNetworkSignal = signalOf(serviceNetworks)

function signalsOf(networkId: string): string[] {
  return [networkSignal.of(networkId), serviceNetworkSignal.of(networkId)]
}

/** A host's VNICs, as `vnic:ID`, and then the networks whose gateway it is, as `gateway:ID`. */
export const plumbingTopic = defineTopic<PlumbingPart>({
  name: 'plumbing',
  kinds: [vnics.kind, serviceNetworks.kind],
  async touched(ctx, changes) {
    const ofVnics = changes.filter(({ kind }) => kind === vnics.kind) as Change<Vnic>[]
    const ofNetworks = changes.filter(({ kind }) => kind === serviceNetworks.kind) as Change<ServiceNetwork>[]
    await untilReadable(ctx, vnics, ofVnics, ['host'])
    await untilReadable(ctx, serviceNetworks, ofNetworks, ['gateway'])
    return [
      ...ofVnics.flatMap(statesOf).flatMap(({ id, host: key }) => (key ? { key, id: `vnic:${id}` } : [])),
      ...ofNetworks.flatMap(statesOf).flatMap(({ id, gatewayHost: key }) => (key ? { key, id: `gateway:${id}` } : [])),
    ]
  },
  async open(ctx, host, key) {
    if (key !== host.name) return undefined
    return {
      async *list(after) {
        const { stage, id } = positionOf(['vnic', 'gateway'], after)
        if (stage === 'vnic') {
          for await (const rows of inBatches(vnics.by(ctx, 'host', key, { after: id }), PER_READ)) {
            yield* await vnicEntries(ctx, host, rows)
          }
        }
        const routed = serviceNetworks.by(ctx, 'gateway', key, { after: stage === 'gateway' ? id : undefined })
        for await (const rows of inBatches(routed, PER_READ)) yield* await gatewayEntries(ctx, host, rows)
      },
      get: async (ids) => [
        ...(await vnicEntries(ctx, host, await vnics.getMany(ctx, idsOfSort('vnic', ids)))),
        ...(await gatewayEntries(ctx, host, await serviceNetworks.getMany(ctx, idsOfSort('gateway', ids)))),
      ],
      dependsOn: [hostSignal.of(key)],
    }
  },
})

async function vnicEntries(ctx: Context, host: Host, all: readonly Row<Vnic>[]): Promise<Entry<PlumbingPart>[]> {
  const rows = all.filter(({ data }) => data.host === host.name)
  return (await vnicParts(ctx, host, rows)).map((value, n) => {
    const plug = rows[n]?.data.plug
    const follows = value.segments.flatMap(({ segment, vnics }) => [
      ...peersFor(segment),
      ...vnics.flatMap(({ filter }) => filter.groupIds ?? []).map(rulesTopicOf),
    ])
    return {
      id: value.cursor,
      value,
      follows,
      dependsOn: plug ? [portSignal.of(plug.portId), ...signalsOf(plug.networkId)] : [],
    }
  })
}

async function gatewayEntries(
  ctx: Context,
  host: Host,
  all: readonly Row<ServiceNetwork>[],
): Promise<Entry<PlumbingPart>[]> {
  const rows = all.filter(({ data }) => data.gatewayHost === host.name)
  const networks = new Map((await withTopologies(ctx, rows)).map((network) => [network.served.id, network]))
  return rows.map(({ data: { id } }) => {
    const network = networks.get(id)
    const value = (network && gatewayOn(host, network)) ?? null
    const follows = value?.segments.flatMap(({ segment }) => [floatingTopic.of(id), ...peersFor(segment)])
    return { id: `gateway:${id}`, value, follows, dependsOn: [networkSignal.of(id)] }
  })
}

/** The floating addresses that lead into one network, for its gateway host. */
export const floatingTopic = defineTopic<Gateway['floating'][number]>({
  name: 'floating',
  kinds: [floatingIps.kind],
  async touched(ctx, all) {
    const changes = all as readonly Change<FloatingIp>[]
    await untilReadable(ctx, floatingIps, changes, ['network'])
    return changes.flatMap(statesOf).flatMap(({ id, target }) => (target ? { key: target.networkId, id } : []))
  },
  async open(ctx, host, networkId) {
    const [network] = await withTopologies(ctx, await serviceNetworks.getMany(ctx, [networkId]))
    if (network?.served.gatewayHost !== host.name) return undefined
    const entriesOf = async (rows: readonly Row<FloatingIp>[]): Promise<Entry<Gateway['floating'][number]>[]> => {
      const leading = rows.map((row) => row.data).filter(({ target }) => target?.networkId === networkId)
      const found = new Map((await floatingOn(ctx, host, network, leading)).map((each) => [each.id, each]))
      return leading.map(({ id, target }) => {
        const { floating = null, poolId } = found.get(id) ?? {}
        const portIds = target ? [id, target.portId] : [id]
        return {
          id,
          value: floating,
          dependsOn: [...portIds.map(portSignal.of), ...(poolId ? [networkSignal.of(poolId)] : [])],
        }
      })
    }
    return {
      async *list(after) {
        for await (const rows of inBatches(floatingIps.by(ctx, 'network', networkId, { after }), PER_READ)) {
          yield* await entriesOf(rows)
        }
      },
      get: async (ids) => entriesOf(await floatingIps.getMany(ctx, ids)),
      dependsOn: [hostSignal.of(host.name), ...signalsOf(networkId)],
    }
  },
})
