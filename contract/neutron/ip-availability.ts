import * as v from 'valibot'
import type { Network, Subnet } from '../../core/network/model.ts'
import { bigCount } from '../values.ts'
import { type Fields, searchable, string } from './fields.ts'
import { exactly } from './filters.ts'
import { defineResource } from './resource.ts'
import { family } from './values.ts'

/** A network with the subnets that a query asks about. */
export interface Availability extends Network {
  readonly subnets: readonly Subnet[]
}

const counts = { total_ips: bigCount, used_ips: bigCount, resting_ips: bigCount }

const fields = {
  id: { stored: 'id', hidden: true },
  network_id: { stored: 'id', type: string, ...searchable },
  network_name: { stored: 'name', type: string, filter: exactly },
  project_id: { stored: 'projectId', type: string, filter: exactly },
  tenant_id: { stored: 'projectId', type: string, filter: exactly },
  ip_version: { show: ({ subnets }) => subnets.map((subnet) => subnet.family), hidden: true, filter: exactly },
  total_ips: { type: bigCount },
  used_ips: { type: bigCount },
  resting_ips: { type: bigCount },
  subnet_ip_availability: {
    type: v.array(v.object({ subnet_id: string, subnet_name: string, ip_version: family, cidr: string, ...counts })),
  },
} satisfies Fields<Availability>

export const availability = defineResource({
  name: 'network_ip_availability',
  collection: 'network_ip_availabilities',
  fields,
  verbs: [],
  admin: true,
})
