import type { HostCredential, NewHostCredential } from '../contract/native/credentials.ts'
import type { TokenInfo } from '../openstack/keystone.ts'
import { Calls } from './calls.ts'

export type { TokenInfo }

export interface OutsideProject {
  readonly id: string
  readonly name: string
  readonly domain_id: string
}

export class IdentityCalls extends Calls {
  async whoami(): Promise<TokenInfo> {
    // Renews the token if it has expired, before it becomes the subject.
    await this.connection.request('GET', '/identity/v3/auth/catalog')
    const headers = { 'X-Subject-Token': await this.connection.token() }
    return (await this.connection.request<{ token: TokenInfo }>('GET', '/identity/v3/auth/tokens', { headers })).token
  }

  /** The projects of the outside Keystone, if there is one. For admins. */
  async outsideProjects(): Promise<OutsideProject[]> {
    const target = '/identity/v3/projects?outside=true'
    return (await this.connection.request<{ projects: OutsideProject[] }>('GET', target)).projects
  }

  /** The secret cannot be read again. */
  async createHostCredential(
    host: string,
    credential: NewHostCredential = {},
  ): Promise<HostCredential & { secret: string }> {
    return (await this.call('POST /hosts/:name/credentials', { name: host, body: { credential } })).credential
  }

  listHostCredentials(host?: string): Promise<HostCredential[]> {
    return this.all('credentials', 'GET /host-credentials', { query: { host } })
  }

  deleteHostCredential(host: string, id: string): Promise<void> {
    return this.call('DELETE /hosts/:name/credentials/:id', { name: host, id })
  }
}
