import type { APIGatewayProxyResult, LambdaContext, LambdaEvent } from 'hono/aws-lambda'
import type { Runtime } from '../../core/platform/context.ts'

type Handler = (event: LambdaEvent, context?: LambdaContext) => Promise<APIGatewayProxyResult>

/** Left of a Lambda's time, to send the answer. */
const MARGIN_MS = 500

/**
 * Answers 503 just before Lambda would end the function, which a client would see as a 500 that it must not retry.
 * A request's deadline is not enough when the table hangs: its last call, and then each step that cleans up, waits for a
 * timeout of its own. What is left undone belongs to a stored task, as after a crash.
 */
export function answeringInTime({ log }: Pick<Runtime, 'log'>, handler: Handler): Handler {
  return async (event, context) => {
    if (!context) return handler(event)
    let timer: NodeJS.Timeout | undefined
    const late = new Promise<APIGatewayProxyResult>((resolve) => {
      timer = setTimeout(() => {
        log.warn({ requestId: context.awsRequestId }, 'out of time')
        resolve(unavailable(context.awsRequestId))
      }, context.getRemainingTimeInMillis() - MARGIN_MS)
    })
    return Promise.race([handler(event, context), late]).finally(() => clearTimeout(timer))
  }
}

function unavailable(requestId: string): APIGatewayProxyResult {
  const problem = {
    type: 'about:blank',
    title: 'Service Unavailable',
    status: 503,
    detail: 'Berth ran out of time, and may or may not have carried the request out. Try again shortly.',
    code: 'overloaded',
    request_id: requestId,
  }
  const headers = {
    'content-type': 'application/problem+json',
    'retry-after': '1',
    'x-openstack-request-id': requestId,
  }
  return { statusCode: 503, headers, body: JSON.stringify(problem), isBase64Encoded: false }
}
