// `berth-ipam/plugin`: the types of plug-ins, and of the agent's drivers. They import nothing from Berth at run time.

export type * as Blueprint from '../agent/blueprint.ts'
export type { DhcpContext, DhcpDriver, FirewallContext, FirewallDriver } from '../agent/drivers.ts'
export type * from '../core/services/plugin.ts'
export type {
  Abilities,
  Call,
  DriverPlugin,
  Export,
  ManagedShare,
  NetworkInfo,
  ServerCall,
  ServerInfo,
  ServerUpdate,
  ShareDriver,
  ShareUpdate,
  SnapshotUpdate,
  Unmanaged,
} from '../core/share/backends/drivers/driver.ts'
export type {
  HelperPlugin,
  NetworkHelper,
  NetworkRequest,
  Place,
} from '../core/share/backends/helpers/helper.ts'
export type { Allocation, Contents, Link, Share, Snapshot } from '../core/share/model.ts'
