import * as v from 'valibot'
import type { Call } from './request.ts'

const text = v.nullish(v.string(), null)
const number = v.nullish(v.number(), null)

const Network = v.object({
  id: v.string(),
  project_id: v.string(),
  shared: v.boolean(),
  mtu: number,
  'provider:network_type': text,
  'provider:physical_network': text,
  'provider:segmentation_id': number,
})
const Segment = v.object({ id: v.string(), network_type: v.string(), physical_network: text, segmentation_id: number })
const Subnet = v.object({
  id: v.string(),
  name: v.string(),
  cidr: v.string(),
  ip_version: v.number(),
  gateway_ip: text,
  segment_id: text,
  service_types: v.nullish(v.array(v.string()), []),
  host_routes: v.array(v.object({ destination: v.string(), nexthop: v.string() })),
})
const Port = v.object({
  id: v.string(),
  name: v.string(),
  mac_address: v.string(),
  fixed_ips: v.array(v.object({ subnet_id: v.string(), ip_address: v.string() })),
})
const Policy = v.object({ target_tenant: v.string() })
const Agent = v.object({
  configurations: v.object({
    bridge_mappings: v.optional(v.record(v.string(), v.unknown())),
    interface_mappings: v.optional(v.record(v.string(), v.unknown())),
  }),
})

export type NeutronNetwork = v.InferOutput<typeof Network>
export type NeutronSegment = v.InferOutput<typeof Segment>
export type NeutronSubnet = v.InferOutput<typeof Subnet>
export type NeutronPort = v.InferOutput<typeof Port>

/** Another cloud's Neutron, as an admin sees it. */
export interface Neutron {
  networks(filter: { id: string } | { name: string }): Promise<NeutronNetwork[]>
  subnets(networkId: string): Promise<NeutronSubnet[]>
  /** Empty without the segments extension. */
  segments(network: NeutronNetwork): Promise<NeutronSegment[]>
  /** The projects that the network is shared with. `*` stands for all. */
  guestsOf(networkId: string): Promise<string[]>
  /** The physical networks that its agents on a host report. */
  physicalNetworksOf(host: string): Promise<string[]>
  portsOf(deviceId: string): Promise<NeutronPort[]>
  /** Where trying again cannot help, the error has `refused: true`. */
  createPort(port: object): Promise<NeutronPort>
  /** One that is gone is no error. */
  deletePort(id: string): Promise<void>
}

export function neutronAt(call: Call): Neutron {
  /** `optional` is for an extension that this Neutron may lack. */
  async function list<S extends v.GenericSchema>(
    path: string,
    schema: S,
    filter: Record<string, string>,
    { optional = false } = {},
  ): Promise<v.InferOutput<S>[]> {
    const key = path.replace('-', '_')
    const found: v.InferOutput<S>[] = []
    for (let marker = {}; ; ) {
      const query = new URLSearchParams({ ...filter, ...marker })
      const { body } = await call('GET', `/v2.0/${path}?${query}`, { tolerated: optional ? [404] : [] })
      if (body === undefined) return found
      const page = body as Record<string, { id?: string; rel?: string }[] | undefined>
      found.push(...v.parse(v.array(schema), page[key]))
      const last = page[key]?.at(-1)?.id
      if (!last || !page[`${key}_links`]?.some(({ rel }) => rel === 'next')) return found
      marker = { marker: last }
    }
  }
  return {
    networks: (filter) => list('networks', Network, filter),
    subnets: (network_id) => list('subnets', Subnet, { network_id }),
    segments: ({ id }) => list('segments', Segment, { network_id: id }, { optional: true }),
    async guestsOf(object_id) {
      const policies = await list('rbac-policies', Policy, { object_id, action: 'access_as_shared' })
      return policies.map((policy) => policy.target_tenant)
    },
    async physicalNetworksOf(host) {
      const agents = await list('agents', Agent, { host }, { optional: true })
      return agents.flatMap(({ configurations: own }) =>
        Object.keys({ ...own.bridge_mappings, ...own.interface_mappings }),
      )
    },
    portsOf: (device_id) => list('ports', Port, { device_id }),
    async createPort(port) {
      const { body } = await call('POST', '/v2.0/ports', { body: { port } }).catch((error: unknown) => {
        throw refusalIn(error) ?? error
      })
      return v.parse(v.object({ port: Port }), body).port
    },
    async deletePort(id) {
      await call('DELETE', `/v2.0/ports/${encodeURIComponent(id)}`, { tolerated: [404] })
    },
  }
}

const Refusal = v.object({
  status: v.picklist([400, 403, 404, 409]),
  text: v.pipe(
    v.string(),
    v.parseJson(),
    v.object({ NeutronError: v.object({ type: v.string(), message: v.string() }) }),
  ),
})

function refusalIn(error: unknown): Error | undefined {
  const parsed = v.safeParse(Refusal, error)
  const { type, message } = parsed.success ? parsed.output.text.NeutronError : { type: '', message: '' }
  // That is an earlier create of the same port, which has just arrived.
  if (!message || type === 'MacAddressInUse') return undefined
  return Object.assign(new Error(`Neutron refused a port. ${message}`), { refused: true })
}
