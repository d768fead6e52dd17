export interface CallOptions {
  readonly body?: unknown
  /** An answer other than 2xx or one of these is thrown. */
  readonly tolerated?: readonly number[]
}

/** One call to another OpenStack service. */
export type Call = (method: string, path: string, options?: CallOptions) => Promise<{ status: number; body: unknown }>

const TIMEOUT_MS = 10_000

export async function send(
  method: string,
  url: string,
  { body, tolerated = [], headers, timeLeft = TIMEOUT_MS }: CallOptions & { headers?: object; timeLeft?: number },
): Promise<{ status: number; text: string; headers: Headers }> {
  const answer = await fetch(url, {
    method,
    headers: { Accept: 'application/json', ...(body ? { 'Content-Type': 'application/json' } : {}), ...headers },
    body: body ? JSON.stringify(body) : undefined,
    // A redirect would carry the token to wherever it points.
    redirect: 'manual',
    signal: AbortSignal.timeout(Math.max(Math.min(TIMEOUT_MS, timeLeft), 0)),
  })
    .then(async (response) => ({ status: response.status, text: await response.text(), headers: response.headers }))
    .catch((error: Error) => {
      const cause = (error.cause ?? error) as Error
      throw new Error(`${method} ${url} got no answer: ${cause.message}`, { cause })
    })
  const { status, text } = answer
  if (status < 300 || tolerated.includes(status)) return answer
  throw Object.assign(new Error(`${method} ${url} answered ${status}: ${text.slice(0, 300)}`), { status, text })
}
