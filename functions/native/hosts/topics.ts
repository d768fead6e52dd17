import type { TopicValues } from '../../../contract/native/sync.ts'
import type { DeepReadonly } from '../../../contract/route.ts'
import { dhcpTopic, leaseTopic, metadataTopic } from '../../../core/dhcp/topics.ts'
import { boundPortTopic } from '../../../core/hosts/topics/bound-ports.ts'
import { peerTopic } from '../../../core/hosts/topics/peers.ts'
import { configSignal, hostSignal, networkSignal, portSignal } from '../../../core/hosts/topics/signals.ts'
import type { Entry, TopicType } from '../../../core/hosts/topics/type.ts'
import type { TopicTypes } from '../../../core/hosts/topics/updates.ts'
import { memberTopic, ruleTopic } from '../../../core/security/topics.ts'
import { floatingTopic, plumbingTopic, serviceNetworkSignal } from '../../../core/services/compute/topics.ts'
import { exportTopic, storageTopic } from '../../../core/share/servers/topics.ts'
import { renderFloating, renderPlumbing } from '../services/compute.ts'
import { renderExport, renderStorage } from '../shares.ts'
import { renderBoundPort, renderGroup } from './bound-ports.ts'
import { renderLease, renderMetadata, renderServer } from './dhcp.ts'
import { renderPeer } from './render.ts'

const RENDERED: {
  readonly [Type in keyof TopicValues]: TopicType<DeepReadonly<TopicValues[Type]>>
} = {
  dhcp: shown(dhcpTopic, renderServer),
  leases: shown(leaseTopic, renderLease),
  metadata: shown(metadataTopic, renderMetadata),
  peers: shown(peerTopic, renderPeer),
  plumbing: shown(plumbingTopic, renderPlumbing),
  floating: shown(floatingTopic, renderFloating),
  storage: shown(storageTopic, (entry) => ({ ...renderStorage(entry), backends: entry.backends })),
  ports: shown(boundPortTopic, renderBoundPort),
  rules: shown(ruleTopic, renderGroup),
  members: shown(memberTopic, (addresses) => ({ addresses })),
  exports: shown(exportTopic, renderExport),
}

const SIGNALS = [configSignal, hostSignal, networkSignal, portSignal, serviceNetworkSignal]

/** Every type of topic that a host can follow, with its entries as they go over the wire. */
export const TOPIC_TYPES: TopicTypes = new Map(
  [...Object.values(RENDERED), ...SIGNALS].map((type) => [type.name, type]),
)

function shown<Value, Shown>(type: TopicType<Value>, render: (value: Value) => Shown): TopicType<Shown> {
  const show = (entry: Entry<Value>): Entry<Shown> => ({
    ...entry,
    value: entry.value === null ? null : render(entry.value),
  })
  return {
    ...type,
    async open(ctx, host, key) {
      const topic = await type.open(ctx, host, key)
      if (!topic) return undefined
      return {
        async *list(after) {
          for await (const entry of topic.list(after)) yield show(entry)
        },
        get: async (ids) => (await topic.get(ids)).map(show),
        dependsOn: topic.dependsOn,
      }
    },
  }
}
