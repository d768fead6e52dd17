import { unescape as decode } from 'node:querystring'

/** What API Gateway's HTTP API does with a decoded `?` is only reported, so Berth must be right for each of these. */
export type AtQuestionMark = 'cuts' | 'keeps' | 'starts the query'

/** The event that an HTTP API makes of a request: the path decoded once, the query as it was sent. */
export function gatewayEvent(
  request: { method: string; target: string; headers?: Record<string, string>; body?: string | Buffer },
  atQuestionMark: AtQuestionMark = 'cuts',
) {
  const [, sentPath, query = ''] = /^([^?]*)(?:\?(.*))?$/.exec(request.target)
  const decoded = decode(sentPath)
  const [, head, tail] = /^([^?]*)(?:\?(.*))?$/s.exec(decoded)
  const rawPath = atQuestionMark === 'keeps' ? decoded : head
  const rawQueryString = [atQuestionMark === 'starts the query' && tail, query].filter(Boolean).join('&')
  return {
    version: '2.0',
    routeKey: '$default',
    rawPath,
    rawQueryString,
    headers: request.headers ?? {},
    requestContext: {
      domainName: 'api.example.com',
      http: { method: request.method, path: rawPath, sourceIp: '192.0.2.1' },
    },
    body: request.body?.length ? Buffer.from(request.body).toString('base64') : undefined,
    isBase64Encoded: true,
  }
}
