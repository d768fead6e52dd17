import type { HostCredential, NewHostCredential } from '../contract/native/credentials.ts'
import { Calls } from './calls.ts'

interface Named {
  readonly id: string
  readonly name: string
}

/** The parts of Keystone's token that say who is logged in. */
export interface TokenInfo {
  readonly user: Named
  readonly project?: Named
  readonly roles?: readonly Named[]
  readonly issued_at: string
  readonly expires_at: string
}

export class IdentityCalls extends Calls {
  async whoami(): Promise<TokenInfo> {
    // Renews the token if it has expired, before it becomes the subject.
    await this.connection.request('GET', '/identity/v3/auth/catalog')
    const headers = { 'X-Subject-Token': await this.connection.token() }
    return (await this.connection.request<{ token: TokenInfo }>('GET', '/identity/v3/auth/tokens', { headers })).token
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
