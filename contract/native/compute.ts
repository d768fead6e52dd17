import * as v from 'valibot'
import { next, PageQuery } from '../paging.ts'
import type { Routes } from '../route.ts'
import { VnicSchema } from '../services/views.ts'
import { text } from '../values.ts'
import { NetworkInfoSchema, PlumbingSchema } from './plumbing.ts'

const VnicIds = v.strictObject({ vnic_ids: v.pipe(v.array(text()), v.maxLength(32, 'must name at most 32 VNICs')) })
const Vnics = v.object({ vnics: v.array(VnicSchema) })

/** What compute calls. None of it depends on which service a project uses. */
export const computeRoutes = {
  'POST /vnics': {
    summary: "Create a default VNIC of a project's network service",
    body: v.optional(v.strictObject({ project_id: v.optional(text()) })),
    answer: v.object({ vnic: VnicSchema }),
    status: 201,
  },
  'POST /vnics/bind': { summary: 'Plug unplugged VNICs into new ports', body: VnicIds, answer: Vnics },
  'GET /vnics/:id/network_info': {
    summary: "Show a VNIC's addresses, and whether they must be injected",
    answer: v.object({ network_info: NetworkInfoSchema }),
  },
  'GET /projects/:project/vpn': {
    summary: "Show a project's VPN address and port, if its service has them",
    answer: v.object({ vpn: v.nullable(v.object({ address: v.string(), port: v.number() })) }),
  },
  'GET /hosts/:name/plumbing': {
    summary: 'Show the bridges, filters, gateways and NAT that a host should have',
    query: PageQuery,
    answer: v.object({ ...PlumbingSchema.entries, next }),
  },
  'POST /hosts/:name/plumbing/setup': {
    summary: "Add VNICs to a host's plumbing, binding those that need it",
    body: VnicIds,
    answer: Vnics,
  },
  'POST /hosts/:name/plumbing/teardown': { summary: "Take VNICs out of a host's plumbing", body: VnicIds },
} satisfies Routes
