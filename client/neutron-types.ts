import type { Answer, Body } from '../contract/neutron/fields.ts'
import type { network } from '../contract/neutron/networks.ts'
import type { port } from '../contract/neutron/ports.ts'
import type { segment } from '../contract/neutron/segments.ts'
import type { subnet } from '../contract/neutron/subnets.ts'

// Fields have Neutron's names. Those that are optional in an answer are mostly for admins alone.

export type Network = Answer<typeof network.fields>
export type NewNetwork = Body<typeof network.fields, 'create'>
export type NetworkChange = Body<typeof network.fields, 'update'>

export type Segment = Answer<typeof segment.fields>
export type NewSegment = Body<typeof segment.fields, 'create'>
export type SegmentChange = Body<typeof segment.fields, 'update'>

export type Subnet = Answer<typeof subnet.fields>
export type NewSubnet = Body<typeof subnet.fields, 'create'>
export type SubnetChange = Body<typeof subnet.fields, 'update'>

export type Port = Answer<typeof port.fields>
export type NewPort = Body<typeof port.fields, 'create'>
export type PortChange = Body<typeof port.fields, 'update'>
