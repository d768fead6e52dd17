import { isDeepStrictEqual } from 'node:util'
import { differOnlyInLabels } from '../../network/labels.ts'
import { type Network, ports, type Segment, type Subnet } from '../../network/model.ts'
import { rootKey } from '../../network/topology/topology.ts'
import { CONFIG_KEY } from '../../platform/config/settings.ts'
import type { AnyCollection, Change } from '../../platform/domain.ts'
import { subjectOf } from '../../platform/events/changes.ts'
import { untilReadable } from '../../platform/events/reactions.ts'
import type { Resource } from '../../platform/store/resource.ts'
import { transactGetRow, transactGetRows } from '../../platform/store/transactional-read.ts'
import { type Host, hosts } from '../model.ts'
import { defineSignal, type TopicType } from './type.ts'

function isRelabelling({ before, after }: Change): boolean {
  return differOnlyInLabels(before, after)
}

/** A signal for each resource of a collection, by id. */
export function signalOf(collection: Pick<AnyCollection, 'kind' | 'key' | 'indexKeys'>): TopicType<never> {
  return defineSignal({
    name: collection.kind,
    kinds: [collection.kind],
    async touched(ctx, all) {
      const changes = all.filter((change) => !isRelabelling(change))
      await untilReadable(ctx, collection, changes)
      return changes.map((change) => ({ key: subjectOf(change).id }))
    },
  })
}

export const portSignal = signalOf(ports)

/** A network with its segments and subnets, by the network's id. */
export const networkSignal = defineSignal({
  name: 'network',
  kinds: ['network', 'segment', 'subnet'],
  async touched(ctx, changes) {
    const networkOf = (member: Network | Segment | Subnet): string =>
      'networkId' in member ? member.networkId : member.id
    const members = changes.filter((change) => !isRelabelling(change)).map(subjectOf<Resource>)
    const ids = [...new Set((members as (Network | Segment | Subnet)[]).map(networkOf))]
    // Readers go by the root.
    await transactGetRows(ctx, ids.map(rootKey), 'small')
    return ids.map((key) => ({ key }))
  },
})

/** What a host is attached to, by its name. */
export const hostSignal = defineSignal({
  name: 'host',
  kinds: ['host'],
  async touched(ctx, all) {
    const attachments = (host?: Host): unknown => host && [host.bridgeMappings, host.tunnelTypes]
    const changes = (all as readonly Change<Host>[]).filter(
      ({ before, after }) => !isDeepStrictEqual(attachments(before), attachments(after)),
    )
    await untilReadable(ctx, hosts, changes)
    return changes.map((change) => ({ key: subjectOf(change).name }))
  },
})

/** The configuration, under the key `all`. A topic that depends on it must read the configuration afresh. */
export const configSignal = defineSignal({
  name: 'config',
  kinds: ['configuration'],
  async touched(ctx) {
    await transactGetRow(ctx, CONFIG_KEY)
    return [{ key: 'all' }]
  },
})
