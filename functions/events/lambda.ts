import { EventBridgeClient } from '@aws-sdk/client-eventbridge'
import { lambdaRuntime } from '../runtime.ts'
import { eventBridge } from './bus.ts'
import { createHandlers, type Handlers } from './handlers.ts'

const PATIENCE_MS = 5000

/** The handlers of this sandbox. All three need the bus, because a stored delivery's task may deliver to it. */
export function lambdaHandlers(): Handlers {
  const busName = process.env.BERTH_EVENT_BUS
  const requestHandler = { connectionTimeout: 1000, requestTimeout: 3000, throwOnRequestTimeout: true }
  const bus = busName ? eventBridge(new EventBridgeClient({ maxAttempts: 2, requestHandler }), busName) : undefined
  return createHandlers(lambdaRuntime(), { bus, patienceMs: PATIENCE_MS })
}
