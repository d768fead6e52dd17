import { adminRoutes } from './admin.ts'
import { computeRoutes } from './compute.ts'
import { configRoutes } from './config.ts'
import { credentialRoutes } from './credentials.ts'
import { dhcpRoutes } from './dhcp.ts'
import { drainRoutes } from './drains.ts'
import { deadLetterRoutes, eventRoutes } from './events.ts'
import { hostRoutes } from './hosts.ts'
import { instanceRoutes } from './instances.ts'
import { inventoryRoutes } from './inventory.ts'
import { mapRoutes } from './maps.ts'
import { placementRoutes } from './placement.ts'
import { searchRoutes } from './search.ts'
import { serviceRoutes } from './services.ts'
import { shareRoutes } from './shares.ts'
import { statusRoutes } from './status.ts'
import { syncRoutes } from './sync.ts'
import { taskRoutes } from './tasks.ts'
import { webhookRoutes } from './webhooks.ts'

/** Every route below /v1. */
export const nativeRoutes = {
  ...hostRoutes,
  ...syncRoutes,
  ...dhcpRoutes,
  ...placementRoutes,
  ...drainRoutes,
  ...credentialRoutes,
  ...eventRoutes,
  ...deadLetterRoutes,
  ...webhookRoutes,
  ...statusRoutes,
  ...mapRoutes,
  ...searchRoutes,
  ...taskRoutes,
  ...configRoutes,
  ...shareRoutes,
  ...serviceRoutes,
  ...instanceRoutes,
  ...computeRoutes,
  ...inventoryRoutes,
  ...adminRoutes,
}
