import type { Drain, RemainingPort } from '../contract/native/drains.ts'
import { Calls } from './calls.ts'

export type { Drain, RemainingPort }

/** Takes subnets and segments out of automatic allocation, and back. Each call can be repeated. */
export class DrainCalls extends Calls {
  async start(kind: Drain['kind'], id: string): Promise<Drain> {
    return (await this.call(`PUT /${kind}s/:id/drain`, { id })).drain
  }

  async undo(kind: Drain['kind'], id: string): Promise<Drain> {
    return (await this.call(`DELETE /${kind}s/:id/drain`, { id })).drain
  }

  /** Whether it is drained, and the ports that are still in it: all of them, or the first `limit`. */
  async get(kind: Drain['kind'], id: string, limit?: number): Promise<{ drain: Drain; ports: RemainingPort[] }> {
    const pages = []
    for await (const page of this.eachPage(`GET /${kind}s/:id/drain`, { id, query: { limit } })) {
      pages.push(page)
      if (limit !== undefined) break
    }
    return { drain: pages.at(-1)?.drain as Drain, ports: pages.flatMap((page) => page.ports) }
  }
}
