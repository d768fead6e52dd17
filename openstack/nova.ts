import * as v from 'valibot'
import { nameFor } from './placement.ts'
import type { Call } from './request.ts'

const Aggregate = v.object({
  id: v.number(),
  uuid: v.string(),
  name: v.string(),
  hosts: v.nullish(v.array(v.string()), []),
})
type Aggregate = v.InferOutput<typeof Aggregate>

/** The host aggregates of segments. */
export interface Aggregates {
  /** Makes the segment's aggregate hold these hosts, as far as Nova knows them, and answers its UUID. */
  put(segmentId: string, hosts: readonly string[]): Promise<string>
  delete(segmentId: string): Promise<void>
}

export function hostAggregates(nova: Call): Aggregates {
  return {
    async put(segmentId, hosts) {
      const aggregate = (await find(nova, segmentId)) ?? (await create(nova, segmentId))
      await setHosts(nova, aggregate, hosts)
      return aggregate.uuid
    },
    async delete(segmentId) {
      const aggregate = await find(nova, segmentId)
      if (!aggregate) return
      await setHosts(nova, aggregate, [])
      await nova('DELETE', `/os-aggregates/${aggregate.id}`, { tolerated: [404] })
    },
  }
}

async function find(nova: Call, segmentId: string): Promise<Aggregate | undefined> {
  const { aggregates } = v.parse(
    v.object({ aggregates: v.array(Aggregate) }),
    (await nova('GET', '/os-aggregates')).body,
  )
  return aggregates.find(({ name }) => name === nameFor(segmentId))
}

async function create(nova: Call, segmentId: string): Promise<Aggregate> {
  const { body } = await nova('POST', '/os-aggregates', { body: { aggregate: { name: nameFor(segmentId) } } })
  return v.parse(v.object({ aggregate: Aggregate }), body).aggregate
}

async function setHosts(nova: Call, aggregate: Aggregate, hosts: readonly string[]): Promise<void> {
  const path = `/os-aggregates/${aggregate.id}/action`
  const [current, wanted] = [new Set(aggregate.hosts), new Set(hosts)]
  for (const host of current) {
    if (!wanted.has(host)) await nova('POST', path, { body: { remove_host: { host } }, tolerated: [404] })
  }
  // 404 is a host that runs no nova-compute, 400 a name that Nova cannot have, and 409 one that is there already.
  for (const host of wanted) {
    if (!current.has(host)) await nova('POST', path, { body: { add_host: { host } }, tolerated: [400, 404, 409] })
  }
}

export interface ServerEvent {
  readonly name: 'network-changed' | `network-vif-${'plugged' | 'unplugged' | 'deleted'}`
  readonly serverId: string
  readonly portId: string
}

export interface ServerEvents {
  /** Returns those that Nova did not accept, each with its code: 404 for an unknown server, 422 for one without a host. */
  send(events: readonly ServerEvent[]): Promise<(ServerEvent & { readonly code: number })[]>
}

const EventAnswer = v.object({ events: v.array(v.object({ code: v.number() })) })

export function serverEvents(nova: Call): ServerEvents {
  return {
    async send(events) {
      const sent = events.map(({ name, serverId, portId }) => ({
        name,
        server_uuid: serverId,
        tag: portId,
        status: 'completed',
      }))
      const answer = v.safeParse(
        EventAnswer,
        (await nova('POST', '/os-server-external-events', { body: { events: sent } })).body,
      )
      if (!answer.success) throw new Error("The answer to os-server-external-events is not Nova's. Check its URL.")
      return events.flatMap((event, n) => {
        const code = answer.output.events[n]?.code ?? 200
        return code === 200 ? [] : { ...event, code }
      })
    },
  }
}
