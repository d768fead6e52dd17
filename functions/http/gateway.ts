// API Gateway's HTTP API decodes a path before it calls the function: `%2F` arrives as `/`, `%23` as `#`, and the path
// is reported to end at a decoded `?`. This file escapes the path again, and notes what cannot be recovered.
import { unescape as decode } from 'node:querystring'
import type { Hono } from 'hono'
import { type APIGatewayProxyResult, handle, type LambdaContext, type LambdaEvent } from 'hono/aws-lambda'
import { PATH_HEADER } from '../../contract/path-header.ts'
import type { AppEnv } from './env.ts'
import { misleading, type PathDoubts } from './path.ts'

/** The routes that end in a name of the user's choice. Nothing is below them, so a slash there is part of the name. */
const ENDS_IN_NAME = [
  /^(\/network\/v2\.0\/[^/]+\/[^/]+\/tags\/)(.*)$/s,
  /^(\/share\/v2(?:\/[\da-f-]+)?\/(?:shares|share-access-rules)\/[^/]+\/metadata\/)(.*)$/s,
  /^(\/share\/v2(?:\/[\da-f-]+)?\/types\/[^/]+\/extra_specs\/)(.*)$/s,
]

/** The replacement character, which stands for bytes that were not UTF-8, and half a surrogate pair. */
const NOT_TEXT = /[\uFFFD\p{Cs}]/gu

interface Recovered extends PathDoubts {
  readonly rawPath: string
}

/** The app as a Lambda handler. Function URLs and load balancers leave a path escaped, so their events pass as they are. */
export function behindGateway(
  app: Hono<AppEnv>,
): (event: LambdaEvent, context?: LambdaContext) => Promise<APIGatewayProxyResult> {
  const handler = handle(app)
  return (event, context) => {
    if (!('rawPath' in event) || event.requestContext.domainName.includes('.lambda-url.')) {
      return handler(event, context)
    }
    const path = event.rawPath.replace(NOT_TEXT, '\uFFFD')
    const repeated = event.headers?.[PATH_HEADER.toLowerCase()]
    const { rawPath, ...doubts } = repeated
      ? fromHeader(path, repeated)
      : fromPath(path, event.requestContext.http.method, event.rawQueryString)
    const recovered = { ...event, rawPath, doubts }
    return handler(recovered, context)
  }
}

/** The header is believed only if the gateway would have made `path` of it. */
function fromHeader(path: string, repeated: string): Recovered {
  const decoded = decode(repeated)
  if (/[?#]/.test(repeated) || (decoded !== path && !decoded.startsWith(`${path}?`))) {
    const problem = `${PATH_HEADER} is ${repeated}, but the request is for ${path}. Give the same escaped path in both.`
    return { rawPath: escaped(path), problem }
  }
  const problem = misleading(repeated)
  return { rawPath: problem ? escaped(path) : repeated, problem }
}

function fromPath(path: string, method: string, query: string): Recovered {
  const [, route = path, name] = ENDS_IN_NAME.map((pattern) => pattern.exec(path)).find(Boolean) ?? []
  const rawPath = escaped(route) + encodeURIComponent(name ?? '')
  // The routes that end in a name take no query, so one that is there was cut off the name.
  const cut =
    name === undefined ? path.endsWith('/') && ['PUT', 'PATCH', 'DELETE'].includes(method) : name === '' || query
  if (cut || route.includes('//') || path.includes('\uFFFD')) {
    const problem =
      `API Gateway delivered the path ${path}, in which a name is empty, cut at a "?" or not UTF-8. ` +
      `Leave out any needless slash or query, or repeat the escaped path in the header ${PATH_HEADER}.`
    return { rawPath, problem }
  }
  return { rawPath, problem: misleading(rawPath), uncertainName: name }
}

function escaped(path: string): string {
  return encodeURI(path).replace(/[#?]/g, encodeURIComponent)
}
