import { accessRuleRoutes } from './resources/access-rules.ts'
import { backendRoutes } from './resources/backends.ts'
import { exportLocationRoutes } from './resources/export-locations.ts'
import { groupTypeRoutes } from './resources/group-types.ts'
import { messageRoutes } from './resources/messages.ts'
import { metadataRoutes } from './resources/metadata.ts'
import { quotaRoutes } from './resources/quotas.ts'
import { securityServiceRoutes } from './resources/security-services.ts'
import { shareNetworkRoutes } from './resources/share-networks.ts'
import { shareServerRoutes } from './resources/share-servers.ts'
import { shareTypeRoutes } from './resources/share-types.ts'
import { shareRoutes } from './resources/shares.ts'
import { snapshotRoutes } from './resources/snapshots.ts'
import { type ManilaRoutes, spellings } from './route.ts'

/** The routes under their newest names. Of two that fit a request, the first answers it. */
export const declaredRoutes = {
  ...shareTypeRoutes,
  ...groupTypeRoutes,
  ...securityServiceRoutes,
  ...shareNetworkRoutes,
  ...shareServerRoutes,
  ...shareRoutes,
  ...metadataRoutes,
  ...snapshotRoutes,
  ...exportLocationRoutes,
  ...accessRuleRoutes,
  ...messageRoutes,
  ...backendRoutes,
  ...quotaRoutes,
}

/** Every route below /share/v2. The refusals of what Berth leaves out are not among them. */
export const manilaRoutes: ManilaRoutes = Object.fromEntries(
  Object.entries(declaredRoutes).flatMap(([signature, route]) => spellings(signature, route)),
)
