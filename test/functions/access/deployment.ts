import { setImmediate } from 'node:timers/promises'
import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb'
import { NEWEST, VERSION_HEADER } from '../../../contract/manila/microversions.ts'
import { forgetInstanceState } from '../../../core/platform/context.ts'
import { chunks } from '../../../core/platform/store/read.ts'
import l2Only from '../../../examples/l2-only/index.mjs'
import { agent, observer, openApi, reader } from '../../support/api.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, member, openWorld } from '../../support/world.ts'
import { populate, projectsOf } from './population.ts'
import type { Row, Who } from './row.ts'

export type Deployment = Awaited<ReturnType<typeof openDeployment>>

export interface Request {
  readonly method: string
  readonly path: string
  readonly body?: unknown
  readonly headers: Record<string, string>
}

/** What an item says. A counter at zero says the same as none. */
function content(item) {
  const { pk, sk, f, v, ...held } = item ?? {}
  const zero = pk?.S.startsWith('usage#') && Object.values(held).every(({ N }) => N === '0')
  return item && !zero ? JSON.stringify(held) : undefined
}

/** A populated deployment that can be put back as it was. Its clock moves only when Berth waits. */
export async function openDeployment() {
  const world = await openWorld({ modules: [l2Only] })
  const { clock, table } = world.runtime
  let now = Date.now()
  clock.now = () => now
  clock.sleep = (milliseconds) => {
    now += milliseconds
    return setImmediate()
  }
  const api = openApi(world)
  const log = world.engine.changes

  // The worker gets a checkpoint of its own, so that the log keeps what is needed to undo its work too.
  let delivered = 0
  const changes = {
    read: (after, limit) => log.read(after, limit),
    checkpoint: () => delivered,
    advance: async (sequence) => {
      delivered = sequence
    },
  }
  const deliver = () => settle({ ...world, engine: { ...world.engine, changes } })

  const names: Record<string, string> = {}
  const site = {
    world,
    api,
    names,
    deliver,

    caller(who: Who, service = 'vlan') {
      const [owner, other] = projectsOf(service)
      const users = { reader: reader(owner), member: member(owner), outsider: member(other), admin: ADMIN }
      return { ...users, observer: observer(other), nobody: undefined, agent: agent('h1'), otherAgent: agent('h2') }[
        who
      ]
    },

    /** Puts names in place of `{name}`. */
    fill<T>(template: T, more: Record<string, string> = {}): T {
      const text = JSON.stringify(template)?.replace(/\{([a-z][\w.]*)\}/g, (_, name) => {
        const value = more[name] ?? names[name]
        if (value === undefined) throw new Error(`The deployment has nothing called ${name}.`)
        return JSON.stringify(value).slice(1, -1)
      })
      return text && JSON.parse(text)
    },

    /** Prepares for a row, and answers its request. */
    async prepare({ method, path, body, headers, version = NEWEST, given }: Row): Promise<Request> {
      const all = { ...(path.startsWith('/share') && { [VERSION_HEADER]: version }), ...headers }
      return site.fill({ method, path, body, headers: all }, await given?.(site))
    },

    send: (caller, { method, path, body, headers }: Request) => api.as(caller).request(method, path, body, headers),

    /** A request that must succeed. */
    async must(caller, signature: string, template?: unknown) {
      const [method, path, body] = site.fill([...signature.split(' '), template])
      const headers = { [VERSION_HEADER]: NEWEST }
      const answer = await site.send(caller, { method, path, body: body ?? undefined, headers })
      if (answer.status >= 300) throw new Error(`${signature} answered ${answer.status}: ${answer.text}`)
      return answer.body
    },

    async mark() {
      return (await log.read(0, Number.POSITIVE_INFINITY)).at(-1)?.sequence ?? log.checkpoint()
    },

    /** The items written since a mark, each as it was then and as it is now. */
    async written(mark: number) {
      const items = new Map()
      for (const { record } of await log.read(mark, Number.POSITIVE_INFINITY)) {
        const { Keys: key, OldImage, NewImage: after } = record.dynamodb
        const id = `${key.pk.S} ${key.sk.S}`
        items.set(id, { id, key, before: items.has(id) ? items.get(id).before : OldImage, after })
      }
      return [...items.values()]
    },

    /** The keys of the items that hold something else than at a mark. A failed login is counted, and a port's plan opens its groups' rosters, by design. */
    async changed(mark: number) {
      return (await site.written(mark))
        .filter(
          ({ id, before, after }) =>
            !/^(login|security_(guard|counts|roster))#/.test(id) && content(before) !== content(after),
        )
        .map(({ id }) => id)
    },

    /** Undoes every write since the deployment was populated. */
    async reset() {
      const undo = (await site.written(0)).map(({ key, before }) =>
        before ? { PutRequest: { Item: before } } : { DeleteRequest: { Key: key } },
      )
      now = populatedAt
      world.logged.length = 0
      if (undo.length === 0) return
      for (const batch of chunks(undo, 25)) {
        await table.client.send(new BatchWriteItemCommand({ RequestItems: { [table.name]: batch } }))
      }
      await forgetHistory()
      forgetInstanceState(world.runtime)
    },
  }

  async function forgetHistory() {
    delivered = await site.mark()
    await log.advance(delivered)
  }

  await populate(site)
  await forgetHistory()
  const populatedAt = now
  return site
}
