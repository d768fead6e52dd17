import { credentialRoutes } from './credentials.ts'
import { deadLetterRoutes } from './events/dead-letters.ts'
import { hostRoutes } from './hosts/hosts.ts'
import type { Route } from './route.ts'
import { taskRoutes } from './tasks.ts'

/** The routes that are not yet served from their tables in contract/native. */
export const otherRoutes: readonly Route[] = [...hostRoutes, ...credentialRoutes, ...deadLetterRoutes, ...taskRoutes]
