import type { SegmentType } from '../network/model.ts'
import type { Context } from '../platform/context.ts'
import type { Fields, Values, VpnEndpoint } from './model.ts'

export type { Field, Fields, FieldTypes, Values } from './model.ts'

/** A kind of compute networking: the default export of a plug-in module. See docs/how-to/network-service-plugin.md. */
export interface NetworkService {
  readonly plugin: 'network-service'
  /** Lower-case letters, digits and `_`. It is stored, and is part of the API's path. */
  readonly name: string
  readonly aliases?: readonly string[]
  readonly summary: string
  /** Its management API, beyond the VNICs, ports and list of networks that every service has. */
  readonly routes?: readonly ServiceRoute[]
  /** How it answers compute hosts. */
  readonly agent: {
    readonly requiresFileInjection: boolean
    /** The networks to bind a VNIC to, best first. It may make one. By default, all that the project can use. */
    networks?(kit: Kit): Promise<readonly string[]>
    vpn?(kit: Kit): Promise<VpnEndpoint | null>
  }
  /** What Berth's host agents run for its networks. `gateway` brings routing, NAT and floating addresses. */
  readonly service?: { readonly dhcp?: boolean; readonly gateway?: boolean }
}

export interface ServiceRequest<F extends Fields = Fields> {
  readonly params: Readonly<Record<string, string>>
  readonly query: Readonly<Record<string, string>>
  readonly body: Values<F>
}

/** One call of a service's API. Berth authenticates it, reads JSON or XML, and answers in either. */
export interface ServiceRoute<F extends Fields = Fields> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  /** Below the service's name, with parameters such as `/wires/:id`. */
  readonly path: string
  readonly role: 'reader' | 'member' | 'admin'
  /** The body is one object, named `name`, with these fields and no others. */
  readonly body?: { readonly name: string; readonly fields: F }
  /** Returns an object whose first key names it, such as `{ wire: … }`, or nothing for 204. */
  handle(kit: Kit, request: ServiceRequest<F>): Promise<object | undefined> | Promise<void>
}

export interface NetworkSpec {
  readonly name?: string
  /** For every project of the service, rather than for one. */
  readonly shared?: boolean
  /** Without it, the network gets a segment as any tenant network does. */
  readonly segment?: { readonly type: SegmentType; readonly physicalNetwork?: string; readonly segmentationId?: number }
  readonly mtu?: number
  /** Without any, the network has no addresses. */
  readonly subnets?: readonly SubnetSpec[]
  /** False leaves DHCP off in a service that has it. */
  readonly dhcp?: boolean
  readonly dhcpServer?: string
  readonly firewall?: boolean
  readonly gatewayHost?: string
  /** Stored with the network, in the transaction that completes it, and deleted with it. */
  readonly record?: { readonly type: string; readonly key: string; readonly value: unknown }
}

export interface SubnetSpec {
  readonly cidr: string
  /** By default the first address; null for none. */
  readonly gateway?: string | null
  readonly pools?: readonly { readonly start: string; readonly end: string }[]
  readonly dns?: readonly string[]
}

export interface KitNetwork {
  readonly id: string
  readonly name: string
  /** Null for a shared network. */
  readonly projectId: string | null
}

export interface KitRecord<T> {
  readonly key: string
  readonly value: T
  readonly networkId: string | null
}

/** All that a plug-in may do, for one request of one project. It reaches no other project's or service's data. */
export interface Kit {
  readonly service: NetworkService
  readonly projectId: string
  /** For the built-in services only. It is not a stable interface for other modules. */
  readonly context: Context
  readonly networks: {
    /** Honours the request's idempotency key. */
    create(spec: NetworkSpec): Promise<KitNetwork>
    /** The project's own and the shared ones, oldest first. */
    list(): Promise<KitNetwork[]>
    delete(id: string): Promise<void>
  }
  /** JSON values by type and key. Every change of one is an event. */
  readonly records: {
    /** Refuses a key that is taken, and honours the request's idempotency key. */
    create<T>(type: string, key: string, value: T): Promise<KitRecord<T>>
    get<T>(type: string, key: string): Promise<KitRecord<T> | undefined>
    list<T>(type: string): Promise<KitRecord<T>[]>
    /** Atomic: after a lost race, `change` is called again with the newer value. */
    update<T>(type: string, key: string, change: (value: T) => T): Promise<KitRecord<T>>
    delete(type: string, key: string): Promise<void>
  }
  /** An error to throw, whose message is shown to the caller. */
  refusal(kind: 'invalid' | 'forbidden' | 'not_found' | 'conflict', message: string): Error
}
