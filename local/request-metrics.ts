import { Histogram, Registry } from 'prom-client'
import type { RequestMetrics } from '../functions/http/env.ts'

const APIS = ['identity', 'network', 'share', 'services', 'v1', 'console', 'metrics', 'healthz']
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']

/** Callers choose the path and the method, so only known ones become labels. */
export function requestMetrics(): RequestMetrics {
  const registry = new Registry()
  const durations = new Histogram({
    name: 'berth_request_duration_seconds',
    help: 'Requests that this process has answered.',
    labelNames: ['api', 'method', 'status'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2, 10],
    registers: [registry],
  })
  const among = (known: readonly string[], value = ''): string => (known.includes(value) ? value : 'other')
  return {
    observe({ method, path, status, ms }) {
      durations.observe({ api: among(APIS, path.split('/', 2)[1]), method: among(METHODS, method), status }, ms / 1000)
    },
    text: () => registry.metrics(),
  }
}
