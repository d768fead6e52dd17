import { createHmac } from 'node:crypto'
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import https from 'node:https'
import { pipeline } from 'node:stream'
import ipaddr from 'ipaddr.js'
import { reasonOf } from '../reason.ts'
import type { Instance, Upstream } from './config.ts'

/** No other header passes, so a caller cannot speak for another instance by any that Nova heeds, now or later. */
const REQUEST_HEADERS = ['accept', 'content-type', 'user-agent']
const RESPONSE_HEADERS = ['content-type', 'content-length', 'content-encoding']
/** The only thing that an instance posts is its encrypted password. */
const LONGEST_BODY = 64 * 1024
const TIMEOUT_MS = 30_000

export interface Directory extends Upstream {
  readonly callers: Readonly<Record<string, Instance>>
}

/** Passes a request upstream in the name of the instance that has the caller's address, with Neutron's headers. */
export async function relay(request: IncomingMessage, response: ServerResponse, directory: Directory): Promise<void> {
  const refuse = (status: number, message: string): void => {
    if (response.headersSent) response.destroy()
    else response.writeHead(status, { 'content-type': 'text/plain', connection: 'close' }).end(`${message}\n`)
  }
  try {
    const address = ipaddr.process(request.socket.remoteAddress ?? '').toString()
    const caller = directory.callers[address]
    if (!caller) return refuse(404, `No instance has the address ${address} on this network.`)
    if (!request.url?.startsWith('/')) return refuse(400, 'Ask for a path, such as /latest/meta-data/.')
    const body = await readBody(request)
    if (!body) return refuse(413, `The body is longer than ${LONGEST_BODY} bytes.`)
    const headers = {
      ...pick(request.headers, REQUEST_HEADERS),
      ...(body.length > 0 && { 'Content-Length': body.length }),
      'X-Forwarded-For': address,
      'X-Instance-ID': caller.instance,
      'X-Tenant-ID': caller.project,
      'X-Instance-ID-Signature': createHmac('sha256', directory.secret).update(caller.instance).digest('hex'),
    }
    const answer = await send(targetOf(directory.upstream, request.url), { method: request.method, headers }, body)
    response.writeHead(answer.statusCode ?? 502, pick(answer.headers, RESPONSE_HEADERS))
    pipeline(answer, response, () => {})
  } catch (error) {
    console.error(`${new Date().toISOString()} ${request.socket.remoteAddress}: ${reasonOf(error)}`)
    refuse(502, 'The metadata service did not answer. Try again.')
  }
}

/** The path is resolved by itself first, so that `..` cannot climb out of the upstream's. */
function targetOf(upstream: string, path: string): URL {
  const asked = new URL(`http://proxy${path}`)
  const target = new URL(upstream)
  target.pathname = target.pathname.replace(/\/$/, '') + asked.pathname
  target.search = asked.search
  return target
}

function send(target: URL, options: http.RequestOptions, body: Buffer): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const { request } = target.protocol === 'https:' ? https : http
    const outgoing = request(target, { ...options, agent: false, timeout: TIMEOUT_MS }, resolve)
    outgoing.on('timeout', () => outgoing.destroy(new Error(`${target.origin} was silent for too long`)))
    outgoing.on('error', reject).end(body)
  })
}

async function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of request) {
    length += chunk.length
    if (length <= LONGEST_BODY) chunks.push(chunk)
  }
  return length <= LONGEST_BODY ? Buffer.concat(chunks) : undefined
}

function pick(headers: IncomingHttpHeaders, names: readonly string[]): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.includes(name)))
}
