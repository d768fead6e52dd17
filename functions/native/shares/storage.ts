import * as v from 'valibot'
import { SEGMENT_TYPES } from '../../../core/network/model.ts'

const optionalText = v.nullable(v.string())

/** One port, to be plugged into a network namespace. */
const StorageInterfaceSchema = v.object({
  port_id: v.string(),
  mac_address: v.string(),
  ip_address: v.string(),
  cidr: v.string(),
  gateway: optionalText,
  routes: v.array(v.object({ destination: v.string(), nexthop: v.string() })),
  mtu: v.number(),
  segment_id: v.string(),
  network_type: v.picklist(SEGMENT_TYPES),
  physical_network: optionalText,
  segmentation_id: v.nullable(v.number()),
  admin: v.pipe(v.boolean(), v.description('On the admin network. Its gateway is no default route.')),
})

const ExportSchema = v.object({
  share_id: v.string(),
  path: v.pipe(v.string(), v.description('Where clients find it, as in `/shares/ID`.')),
  size_gb: v.number(),
  is_new: v.pipe(v.boolean(), v.description('It is being created. Only then may its folder be made.')),
  clients: v.pipe(
    v.array(v.object({ cidr: v.string(), level: v.picklist(['rw', 'ro']) })),
    v.description('The narrowest first; the first that matches decides. Nobody else has access.'),
  ),
})

const StorageServerSchema = v.object({
  id: v.string(),
  backend: v.string(),
  interfaces: v.array(StorageInterfaceSchema),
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
 * The payload of a `share.host` task. It is done when the host runs the server as its storage says, or no longer runs it
 * if it is not there, and the data of `delete_share_id` is gone. Nothing else ever deletes data.
 */
export const StorageTaskSchema = v.object({
  server_id: v.string(),
  delete_share_id: optionalText,
})

export type Storage = v.InferOutput<typeof StorageSchema>
export type StorageServer = v.InferOutput<typeof StorageServerSchema>
export type StorageInterface = v.InferOutput<typeof StorageInterfaceSchema>
export type StorageExport = v.InferOutput<typeof ExportSchema>
export type Forwarder = v.InferOutput<typeof ForwarderSchema>
export type StorageTask = v.InferOutput<typeof StorageTaskSchema>
