import { expect } from 'vitest'
import type { Caller } from '../../../core/platform/context.ts'
import { openApi } from '../../support/api.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'

export const UNKNOWN_ID = '00000000-0000-4000-8000-000000000000'

const pathOf = (kind: string) => ({ address_scope: 'address-scopes', rbac_policy: 'rbac-policies' })[kind] ?? `${kind}s`

/** An answer as `409 SubnetInUse`, or as `200`. */
export function outcome({ status, body }) {
  return `${status} ${body?.NeutronError?.type ?? ''}`.trim()
}

/** Neutron's API on a new world, for an admin and for members of two projects. */
export async function openNeutron() {
  const world = await createWorld()
  const api = openApi(world)

  function as(caller: Caller) {
    const send = (method: string, path: string, body?: unknown, headers?: Record<string, string>) =>
      api.as(caller).request(method, `/network/v2.0/${path}`, body, headers)
    const content = (answer, status: number) => {
      expect(answer.status, answer.text).toBe(status)
      // biome-ignore lint/suspicious/noExplicitAny: tests reach into answers freely
      return Object.values<any>(answer.body)[0]
    }
    const post = (kind: string, attributes: object) => send('POST', pathOf(kind), { [kind]: attributes })
    const put = (kind: string, id: string, attributes: object) =>
      send('PUT', `${pathOf(kind)}/${id}`, { [kind]: attributes })
    return {
      send,
      // These expect success, and answer what is in the envelope.
      create: async (kind: string, attributes: object = {}) => content(await post(kind, attributes), 201),
      update: async (kind: string, id: string, attributes: object) => content(await put(kind, id, attributes), 200),
      read: async (path: string) => content(await send('GET', path), 200),
      // These answer the outcome.
      tryCreate: async (kind: string, attributes: object) => outcome(await post(kind, attributes)),
      tryUpdate: async (kind: string, id: string, attributes: object) => outcome(await put(kind, id, attributes)),
      tryRead: async (path: string) => outcome(await send('GET', path)),
      tryDelete: async (kind: string, id: string) => outcome(await send('DELETE', `${pathOf(kind)}/${id}`)),
    }
  }

  const admin = as(ADMIN)

  /** A new subnet, by default on a network of its own. */
  async function subnet(cidr: string, attributes: Record<string, unknown> = {}) {
    const network_id = attributes.network_id ?? (await admin.create('network')).id
    return admin.create('subnet', { network_id, cidr, ip_version: cidr.includes(':') ? 6 : 4, ...attributes })
  }

  /** A shared network over two racks, each with a subnet. Hosts a1 and a2 are in the first, b1 in the second. */
  async function racks() {
    for (const [name, rack] of Object.entries({ a1: 'rack1', a2: 'rack1', b1: 'rack2' })) {
      await api.admin.put(`/v1/hosts/${name}`, { host: { bridge_mappings: { [rack]: 'br-ex' } } })
    }
    const { id: network_id } = await admin.create('network', { shared: true, ...vlan('rack1', 10) })
    const [first] = await admin.read(`segments?network_id=${network_id}`)
    const second = await admin.create('segment', { network_id, network_type: 'flat', physical_network: 'rack2' })
    const a = await subnet('10.0.1.0/29', { network_id, segment_id: first.id })
    const b = await subnet('10.0.2.0/29', { network_id, segment_id: second.id })
    return { network_id, a, b }
  }

  return { world, api, as, admin, alice: as(member('alice')), bob: as(member('bob')), subnet, racks }
}

export function vlan(physicalNetwork: string, id?: number | string) {
  return {
    'provider:network_type': 'vlan',
    'provider:physical_network': physicalNetwork,
    'provider:segmentation_id': id,
  }
}

export const SLAAC = { ipv6_ra_mode: 'slaac', ipv6_address_mode: 'slaac' }

export const addressesOf = (port) => port.fixed_ips.map((fixed) => fixed.ip_address).sort()
export const subnetsOf = (port) => port.fixed_ips.map((fixed) => fixed.subnet_id)
