import type { DynamoDBClient } from '@aws-sdk/client-dynamodb'
import type { OpenStack } from '../../openstack/cloud.ts'
import type { Domain } from './domain.ts'
import type { Row } from './store/item.ts'

export interface Clock {
  /** Milliseconds since 1970. Instances may disagree, so no invariant rests on it. */
  now(): number
  sleep(milliseconds: number): Promise<void>
}

export interface Random {
  uuid(): string
  /** An integer from 0 up to, but not including, `bound`. */
  below(bound: number): number
  bytes(count: number): Uint8Array
}

export type Log = Record<'info' | 'warn' | 'error', (fields: object, message: string) => void>

/**
 * One instance of Berth: a warm Lambda sandbox, or the local process. Instances share nothing but the table.
 * Whatever one remembers between requests is keyed by this object; see {@link perInstance}.
 */
export interface Runtime {
  readonly table: { readonly client: Pick<DynamoDBClient, 'send'>; readonly name: string }
  readonly clock: Clock
  readonly random: Random
  readonly log: Log
  readonly openstack: Pick<OpenStack, 'open' | 'keystone' | 'nova' | 'neutron'>
  /** The parts of Berth. Through this a lower one reaches what higher ones have registered. */
  readonly domains: readonly Domain[]
  /** The default exports of the plug-in modules built into this deployment, besides Berth's own. */
  readonly modules: readonly unknown[]
}

export type Role = 'admin' | 'observer' | 'member' | 'reader' | 'agent'

/** Who is asking. Roles are complete: an admin is also a member, and a member also a reader. */
export interface Caller {
  readonly userId: string
  readonly projectId: string
  readonly roles: readonly Role[]
  /** Set for an agent's credential: the one host whose work it may do. */
  readonly host?: string
  /** The ids are those of an outside Keystone. */
  readonly outside?: boolean
  /** An observer, who has an admin's roles for one read. See {@link observing}. */
  readonly observing?: boolean
}

/** Who made a change, as it is stamped on the item. */
export interface Actor {
  readonly userId: string
  readonly projectId: string
  readonly requestId: string
}

/** One request, or one run of a task. Every function in core that reads or writes takes it first. */
export interface Context extends Runtime {
  readonly runtime: Runtime
  readonly caller: Caller
  readonly requestId: string
  /** Retries stop at this time, and the caller is told to come back. */
  readonly deadline: number
  /** The request's idempotency key, already scoped by project and route, and a digest of its body. */
  readonly idempotency?: { readonly key: string; readonly fingerprint: string }
  /** The lease of the running task. Transactions made with it check it, so they fail once the run is superseded. */
  readonly fence?: Row
  /** The bulk request under which new resources are staged. */
  readonly bulkId?: string
}

const EVERY_ROLE: readonly Role[] = ['admin', 'member', 'reader']

/** Berth itself, for work that no user asked for. */
export const SYSTEM: Caller = { userId: 'berth', projectId: '', roles: EVERY_ROLE }

/** API Gateway gives up after 30 s; this leaves time to clean up and answer. */
export const REQUEST_BUDGET_MS = 20_000

export function createContext(
  runtime: Runtime,
  caller: Caller,
  extra: Partial<Pick<Context, 'requestId' | 'deadline' | 'idempotency'>> = {},
): Context {
  return Object.assign({}, runtime, {
    runtime,
    caller,
    requestId: extra.requestId ?? `req-${runtime.random.uuid()}`,
    deadline: extra.deadline ?? runtime.clock.now() + REQUEST_BUDGET_MS,
    idempotency: extra.idempotency,
    bulkId: undefined,
  })
}

/** Long work stops this far ahead of its deadline, and goes on in another run. */
const MARGIN_MS = 5000

export function nearDeadline(ctx: Context): boolean {
  return ctx.clock.now() > ctx.deadline - MARGIN_MS
}

/** For work that Berth does on the caller's behalf: an admin's rights, still in the caller's name. */
export function elevated(ctx: Context): Context {
  const { host: _, ...caller } = ctx.caller
  return { ...ctx, caller: { ...caller, roles: EVERY_ROLE }, idempotency: undefined, bulkId: undefined }
}

/** For a request that only reads. An observer then sees what an admin sees, but for secrets and agents' work. */
export function observing(caller: Caller): Caller {
  if (!caller.roles.includes('observer') || caller.roles.includes('admin')) return caller
  return { ...caller, roles: EVERY_ROLE, observing: true }
}

export function actorOf({ caller, requestId }: Context): Actor {
  return { userId: caller.userId, projectId: caller.projectId, requestId }
}

const everyState: WeakMap<Runtime, unknown>[] = []

/** Declares state, such as a cache, of which each instance has its own copy. */
export function perInstance<T>(create: () => T): (ctx: Context) => T {
  const states = new WeakMap<Runtime, T>()
  everyState.push(states)
  return ({ runtime }) => {
    const state = states.get(runtime) ?? create()
    states.set(runtime, state)
    return state
  }
}

/** Drops all of an instance's cached state, as after a restore has replaced the table. */
export function forgetInstanceState(runtime: Runtime): void {
  for (const states of everyState) states.delete(runtime)
}
