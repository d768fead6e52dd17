import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, type RequestListener, type Server } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { type AddressInfo, isIPv6 } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { REQUEST_BUDGET_MS } from '../core/platform/context.ts'

export interface ListenOptions {
  readonly host: string
  readonly port: number
  readonly tlsCert?: string
  readonly tlsKey?: string
}

export interface Listener {
  /** Where this machine reaches it. */
  readonly url: string
  /** Takes no more requests, and waits for those under way. */
  close(): Promise<void>
}

/** Longer than a load balancer keeps an idle connection, so that it is never Berth that closes one under a request. */
const KEEP_ALIVE_MS = 75_000

/** For a request that stalls where the app does not see it: in its headers, or in a body that was refused unread. */
const TIMEOUTS = {
  headersTimeout: REQUEST_BUDGET_MS,
  requestTimeout: REQUEST_BUDGET_MS + 10_000,
  connectionsCheckingInterval: 5000,
}

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is in use. Stop what is using it, or choose another with --port.',
  EACCES: 'this user may not open that port. Choose one above 1023 with --port.',
  EADDRNOTAVAIL: 'this machine does not have that address. Choose another with --host.',
  ENOTFOUND: 'that name has no address. Choose another with --host.',
}

export async function listen(
  fetch: Parameters<typeof getRequestListener>[0],
  options: ListenOptions,
): Promise<Listener> {
  const { host, port, tlsCert } = options
  const server = serverFor(getRequestListener(fetch), options)
  server.keepAliveTimeout = KEEP_ALIVE_MS
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`Cannot listen on ${host} port ${port}: ${CAUSES[cause.code ?? ''] ?? cause.message}`, { cause })
  })
  const reachable = host === '0.0.0.0' ? '127.0.0.1' : host === '::' ? '::1' : host
  const authority = `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${(server.address() as AddressInfo).port}`
  return { url: `${tlsCert ? 'https' : 'http'}://${authority}`, close: () => drain(server) }
}

function serverFor(listener: RequestListener, { tlsCert, tlsKey }: ListenOptions): Server {
  if (!tlsCert && !tlsKey) return createServer(TIMEOUTS, listener)
  if (!tlsCert || !tlsKey) throw new Error('Give both --tls-cert and --tls-key, or neither.')
  try {
    return createTlsServer({ ...TIMEOUTS, cert: readFileSync(tlsCert), key: readFileSync(tlsKey) }, listener)
  } catch (cause) {
    throw new Error(`Cannot use ${tlsCert} and ${tlsKey} as a PEM certificate and its key: ${(cause as Error).message}`)
  }
}

async function drain(server: Server): Promise<void> {
  // A busy client's connection is never idle for long, so it is told to close with its next answer.
  server.prependListener('request', (_, response) => response.setHeader('Connection', 'close'))
  const idle = setInterval(() => server.closeIdleConnections(), 20)
  const late = setTimeout(() => server.closeAllConnections(), REQUEST_BUDGET_MS)
  await new Promise((closed) => server.close(closed))
  clearInterval(idle)
  clearTimeout(late)
}
