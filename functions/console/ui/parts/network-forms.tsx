import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { ApiError } from '../../../../client/errors.ts'
import type { Network, NewSubnet, Segment, Subnet } from '../../../../client/networks.ts'
import { parseAddress } from '../../../../core/ip/address.ts'
import { parsePrefix } from '../../../../core/ip/prefix.ts'
import { type Api, useApi } from '../api.ts'
import { labelOf } from '../format.ts'
import type { Fields } from '../load.ts'
import { href } from '../location.ts'
import { Ask, Field, Tick } from './dialog.tsx'

/** A physical network with a VLAN id is a VLAN, and without one it is flat. */
function wiringOf(field: Fields): { type: 'flat' | 'vlan'; physical: string; vlan?: number } {
  const vlan = field('vlan').trim()
  if (!/^\d*$/.test(vlan)) throw new Error(`VLAN id: ${vlan} is not a number from 1 to 4094.`)
  return { type: vlan ? 'vlan' : 'flat', physical: field('physical').trim(), vlan: vlan ? Number(vlan) : undefined }
}

function Wiring({ required, hint }: { required?: boolean; hint?: string }): VNode {
  return (
    <>
      <Field label="Physical network" name="physical" required={required} hint={hint} />
      <Field label="VLAN id" name="vlan" hint="None, for untagged" />
    </>
  )
}

export function NewNetwork(): VNode {
  const api = useApi()
  async function create(field: Fields, idempotencyKey: string): Promise<string> {
    const { type, physical, vlan } = wiringOf(field)
    if (vlan && !physical) throw new Error('Physical network: a VLAN needs one.')
    const wiring = {
      'provider:network_type': type,
      'provider:physical_network': physical,
      'provider:segmentation_id': vlan,
    }
    const labels = { name: field('name'), description: field('description') }
    const network = await api.networks.create(
      { ...labels, shared: field('shared') !== '', ...(physical ? wiring : {}) },
      { idempotencyKey },
    )
    location.hash = href('networks', network.id)
    return `Made ${labelOf(network)}.`
  }
  return (
    <Ask label="New network" look="primary" title="Make a network" verb="Make" act={create}>
      <Field label="Name" name="name" required />
      <Field label="Description" name="description" />
      {api.mayAdminister && (
        <>
          <Wiring hint="Its first rack's; none for a tunnel" />
          <Tick name="shared">Shared with every project</Tick>
        </>
      )}
    </Ask>
  )
}

function Blocks(): VNode {
  return (
    <>
      <Field label="IPv4 subnet" name="ipv4" code hint="10.1.0.0/24" />
      <Field label="IPv6 subnet" name="ipv6" code hint="2001:db8:1::/64" />
      <Tick name="slaac">Machines make their own IPv6 addresses (SLAAC)</Tick>
    </>
  )
}

/** Each takes its first address as the gateway, and the rest as its pool. */
function subnetsIn(field: Fields, network_id: string): NewSubnet[] {
  const subnets = ([4, 6] as const).flatMap((family): NewSubnet[] => {
    const cidr = field(`ipv${family}`).trim()
    if (cidr === '') return []
    if (parsePrefix(cidr)?.family !== family)
      throw new Error(`IPv${family} subnet: ${cidr} is not an IPv${family} CIDR.`)
    const mode = field('slaac') ? 'slaac' : 'dhcpv6-stateful'
    return [
      { network_id, name: field('name'), cidr, ip_version: family, ...(family === 6 && { ipv6_address_mode: mode }) },
    ]
  })
  if (subnets.length === 0) throw new Error('Give an IPv4 subnet, an IPv6 subnet or both.')
  return subnets
}

interface Props {
  network: Network
  subnets: readonly Subnet[]
}

function namesIn({ network, subnets }: Props): Record<string, string> {
  return Object.fromEntries([[network.id, labelOf(network)], ...subnets.map((each) => [each.id, each.name])])
}

export function AddSubnet(props: Props): VNode {
  const api = useApi()
  async function add(field: Fields, idempotencyKey: string): Promise<string> {
    const made = await api.subnets.createMany(subnetsIn(field, props.network.id), { idempotencyKey })
    return `Added ${made.map(({ cidr }) => cidr).join(' and ')}.`
  }
  return (
    <Ask label="Add a subnet" title="Add a subnet" verb="Add" names={namesIn(props)} act={add}>
      <Field label="Name" name="name" />
      <Blocks />
    </Ask>
  )
}

/** The network's segment with this wiring is used if it has one, so the form also gives a rack more subnets. */
async function addRack(api: Api, network_id: string, field: Fields, key: string): Promise<string> {
  const { type, physical, vlan } = wiringOf(field)
  const subnets = subnetsIn(field, network_id)
  const name = field('name') || physical
  const isIt = (each: Segment): boolean => each.network_type === type && each.segmentation_id === (vlan ?? null)
  const known = (await api.segments.list({ network_id, physical_network: physical })).find(isIt)
  const segment =
    known ??
    (await api.segments.create({
      network_id,
      name,
      network_type: type,
      physical_network: physical,
      segmentation_id: vlan,
    }))
  try {
    await api.subnets.createMany(
      subnets.map((subnet) => ({ ...subnet, segment_id: segment.id })),
      { idempotencyKey: key },
    )
  } catch (error) {
    if (!known && error instanceof ApiError && error.status < 500) await api.segments.delete(segment.id)
    throw error
  }
  if (!segment.name) await api.segments.update(segment.id, { name })
  return `Added ${subnets.map(({ cidr }) => cidr).join(' and ')} in ${segment.name || name}.`
}

export function AddRack(props: Props): VNode {
  const api = useApi()
  return (
    <Ask
      label="Add a rack"
      title="Add a rack"
      verb="Add"
      names={namesIn(props)}
      act={(field, key) => addRack(api, props.network.id, field, key)}
    >
      <Field label="Name" name="name" hint="That of its physical network" />
      <Wiring required hint="As its hosts' bridge mappings call it" />
      <Blocks />
    </Ask>
  )
}

function poolsIn(text: string): Subnet['allocation_pools'] {
  const lines = text
    .split(/[\n,;]/)
    .map((line) => line.trim())
    .filter(Boolean)
  return lines.map((line) => {
    const [start = '', end = start, ...more] = line.split(/\s*[-–—]\s*|\s+/)
    if (more.length === 0 && parseAddress(start) && parseAddress(end)) return { start, end }
    throw new Error(`Pools: "${line}" is not an address, or two with a dash between them.`)
  })
}

export function EditPools({ subnet }: { subnet: Subnet }): VNode {
  const api = useApi()
  async function save(field: Fields): Promise<string> {
    await api.subnets.update(
      subnet.id,
      { allocation_pools: poolsIn(field('pools')) },
      { revision: Number(field('revision')) },
    )
    return 'Saved the pools.'
  }
  return (
    <Ask
      label="Edit pools"
      title={`Pools of ${subnet.cidr}`}
      verb="Save"
      names={{ [subnet.id]: subnet.cidr }}
      act={save}
    >
      <PoolFields subnet={subnet} />
    </Ask>
  )
}

function PoolFields({ subnet }: { subnet: Subnet }): VNode {
  const [{ allocation_pools: pools, revision_number: revision }] = useState(subnet)
  return (
    <>
      <label>
        Pools, one on each line
        <textarea
          name="pools"
          class="code"
          rows={5}
          defaultValue={pools.map(({ start, end }) => `${start} - ${end}`).join('\n')}
        />
      </label>
      <input type="hidden" name="revision" value={revision} />
      <p class="faint">Ports keep addresses that are left outside the pools.</p>
    </>
  )
}

interface DrainProps {
  kind: 'segment' | 'subnet'
  id: string
  label: string
  drained: boolean
  look?: 'small'
}

export function DrainButton({ kind, id, label, drained, look }: DrainProps): VNode {
  const { drains } = useApi()
  const verb = drained ? 'Undo drain' : 'Drain'
  const act = (): Promise<string> =>
    drains[drained ? 'undo' : 'start'](kind, id).then(() => `${label} is ${drained ? 'in use again' : 'drained'}.`)
  return (
    <Ask look={look} of={label} title={drained ? `Use ${label} again?` : `Drain ${label}?`} verb={verb} act={act}>
      <p>
        {drained
          ? 'New ports get addresses there again.'
          : 'No new port gets an address there, unless it names one. The ports that are there keep working.'}
      </p>
    </Ask>
  )
}
