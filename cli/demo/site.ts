import type { BerthClient } from '../../client/client.ts'

type Fields = Readonly<Record<string, unknown>>

/** A resource that the demo has made. */
export interface Resource {
  readonly id: string
}

/** Short ways to use a deployment through its Neutron and Manila APIs, as any other client would. */
export class Site {
  readonly client: BerthClient

  constructor(client: BerthClient) {
    this.client = client
  }

  create(kind: string, fields: Fields): Promise<Resource> {
    return this.post(`/network/v2.0/${kind}s`, kind, fields)
  }

  /** In groups that fit one transaction, which spares them the staging of a large bulk request. */
  async createPorts(ports: readonly Fields[]): Promise<void> {
    for (let start = 0; start < ports.length; start += 6) {
      const body = { ports: ports.slice(start, start + 6) }
      await this.client.connection.request('POST', '/network/v2.0/ports', { body })
    }
  }

  async list(kind: string, query: Readonly<Record<string, string | number>>): Promise<Resource[]> {
    const answer = await this.client.connection.request<Record<string, Resource[]>>('GET', `/network/v2.0/${kind}s`, {
      query,
    })
    return answer[`${kind}s`] ?? []
  }

  /** Sends `fields` under `key`, and answers what comes back under it. */
  async post(target: string, key: string, fields: Fields): Promise<Resource> {
    const options = { body: { [key]: fields }, headers: { 'X-OpenStack-Manila-API-Version': '2.72' } }
    return (await this.client.connection.request<Record<string, Resource>>('POST', target, options))[key] as Resource
  }
}
