import * as v from 'valibot'
import type { StorageOperation } from '../../core/share/backends/drivers/model.ts'
import { described, optionalText } from '../values.ts'
import { hostRouteList, layer2 } from './segment.ts'

/** One port, to be plugged into a network namespace. */
const StorageInterfaceSchema = v.object({
  port_id: v.string(),
  mac_address: v.string(),
  ip_address: v.string(),
  cidr: v.string(),
  gateway: optionalText,
  routes: hostRouteList,
  mtu: v.number(),
  segment_id: v.string(),
  ...layer2,
  admin: described(v.boolean(), 'On the admin network. Its gateway is no default route.'),
})

const ExportSchema = v.object({
  share_id: v.string(),
  path: described(v.string(), 'Where clients find it, as in `/shares/ID`.'),
  size_gb: v.number(),
  is_new: described(v.boolean(), 'It is being created. Only then may its folder be made.'),
  root_squash: described(v.optional(v.boolean()), "Clients' root is treated as nobody."),
  clients: described(
    v.array(v.object({ cidr: v.string(), level: v.picklist(['rw', 'ro']) })),
    'The narrowest first; the first that matches decides. Nobody else has access.',
  ),
})

const StorageServerSchema = v.object({
  id: v.string(),
  backend: v.string(),
  interfaces: v.array(StorageInterfaceSchema),
  host_addresses: described(
    v.optional(v.array(v.string())),
    "For a single_svm back end, which has no interfaces: the host's own addresses, on which to serve.",
  ),
  exports: v.array(ExportSchema),
})

/** A router between a service network and a tenant's subnet. */
const ForwarderSchema = v.object({ id: v.string(), service: StorageInterfaceSchema, tenant: StorageInterfaceSchema })

/** All that a storage host should be running. */
export const StorageSchema = v.object({
  host: v.string(),
  servers: v.array(StorageServerSchema),
  forwarders: v.array(ForwarderSchema),
})

/**
 * The payload of a `share.host` task. It is done when `operation` has been performed, the host runs the server as its
 * storage says or no longer runs it if it is not there, and the data of `delete_share_id` is gone. Nothing else ever
 * deletes a share.
 */
export type StorageTask = { server_id: string; delete_share_id: string | null; operation?: StorageOperation }

export type { StorageOperation, StorageResult } from '../../core/share/backends/drivers/model.ts'

export type Storage = v.InferOutput<typeof StorageSchema>
export type StorageServer = v.InferOutput<typeof StorageServerSchema>
export type StorageInterface = v.InferOutput<typeof StorageInterfaceSchema>
export type StorageExport = v.InferOutput<typeof ExportSchema>
export type Forwarder = v.InferOutput<typeof ForwarderSchema>
