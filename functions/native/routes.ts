import { adminRoutes } from './admin.ts'
import { configRoutes } from './config.ts'
import { credentialRoutes } from './credentials.ts'
import { eventRoutes } from './events/events.ts'
import { hostRoutes } from './hosts/hosts.ts'
import { inventoryRoutes } from './inventory.ts'
import { mapRoutes } from './maps.ts'
import type { Route } from './route.ts'
import { serviceRoutes } from './services/services.ts'
import { shareRoutes } from './shares/shares.ts'
import { taskRoutes } from './tasks.ts'

/** Every route below /v1. */
export const nativeRoutes: readonly Route[] = [
  ...hostRoutes,
  ...credentialRoutes,
  ...eventRoutes,
  ...mapRoutes,
  ...taskRoutes,
  ...configRoutes,
  ...shareRoutes,
  ...serviceRoutes,
  ...inventoryRoutes,
  ...adminRoutes,
]
