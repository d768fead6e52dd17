import * as v from 'valibot'
import type { Binding, BindingView } from '../../core/network/model.ts'
import type { Routes } from '../route.ts'
import { readOne, unwrap } from './bodies.ts'
import { type Checked, type Fields, schemaOf, searchable, string, writable } from './fields.ts'
import { bindingProfile, vnicType } from './port-values.ts'
import { defineResource, type NeutronRoute } from './resource.ts'
import { anyObject, filledText, text } from './values.ts'

export function statusOf({ plugged }: Pick<Binding, 'plugged'>): 'ACTIVE' | 'DOWN' {
  return plugged ? 'ACTIVE' : 'DOWN'
}

export function vifTypeOf({ host, boundSegmentId, vifType }: Binding): string {
  if (host === '') return 'unbound'
  return boundSegmentId === null ? 'binding_failed' : vifType
}

export function vifDetailsOf({ boundSegmentId, vifType, mac }: Binding & { readonly mac: string }): object {
  if (boundSegmentId === null) return {}
  if (vifType !== 'tap') return { connectivity: 'l2' }
  // The tap's own MAC must differ from the guest's. A high one is never adopted by the bridge, which takes the lowest.
  return { connectivity: 'l2', mac_address: (mac.startsWith('fe') ? 'fa' : 'fe') + mac.slice(2) }
}

const fields = {
  id: { show: ({ host }) => host, hidden: true, sort: true },
  host: { stored: 'host', type: string, ...writable(filledText), required: true, ...searchable },
  status: { show: ({ active }) => (active ? 'ACTIVE' : 'INACTIVE'), type: string, ...searchable },
  vnic_type: { stored: 'vnicType', type: string, ...writable(vnicType), ...searchable },
  profile: { stored: 'profile', type: anyObject, ...writable(bindingProfile) },
  vif_type: { show: vifTypeOf, type: string, ...searchable },
  vif_details: { show: vifDetailsOf, type: anyObject },
  // Neutron takes these and keeps neither.
  project_id: { hidden: true, create: text },
  tenant_id: { hidden: true, create: text },
} satisfies Fields<BindingView>

export const binding = defineResource({ name: 'binding', fields, verbs: [] })

export type BindingBody<V extends 'create' | 'update'> = Checked<typeof fields, V>

const shown = schemaOf(fields, 'answer') as v.ObjectSchema<v.ObjectEntries, undefined>
const answer = v.object({ binding: shown })
const description = "For admins, and for ports whose device owner begins with 'compute:'."

function taking<V extends 'create' | 'update'>(verb: V) {
  return {
    body: v.object({ binding: schemaOf(fields, verb) }) as v.GenericSchema<unknown, BindingBody<V>>,
    read: (body: unknown) => readOne(fields, unwrap(body, 'binding'), verb),
  }
}

export const bindingRoutes = {
  'GET /ports/:id/bindings': { ...binding.listing, summary: "List a port's bindings", description },
  'POST /ports/:id/bindings': {
    summary: 'Bind a port to one more host. The binding is inactive if the port has an active one',
    description,
    ...taking('create'),
    status: 201,
    answer,
  },
  'GET /ports/:id/bindings/:host': { summary: "Show a port's binding on a host", description, answer },
  'PUT /ports/:id/bindings/:host': { summary: 'Change a binding', description, ...taking('update'), answer },
  'PUT /ports/:id/bindings/:host/activate': {
    summary: 'Make a binding the active one',
    description: `${description} The answer has the binding twice: as Neutron gives it, and as its reference says.`,
    answer: v.object({ ...shown.entries, binding: shown }),
  },
  'DELETE /ports/:id/bindings/:host': { summary: 'Delete a binding', description: 'For admins.' },
} satisfies Routes<NeutronRoute>
