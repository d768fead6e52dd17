import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import { Connection } from '../../../client/connection.ts'
import { EventCalls } from '../../../client/events.ts'
import { HostCalls } from '../../../client/hosts.ts'
import { NetworkCalls, PortCalls, SubnetCalls } from '../../../client/networks.ts'
import { HAS_OUTSIDE_KEYSTONE, type Named, ROOT, type Session } from './session.ts'

/** The public APIs with one session's token. `admin`, which an observer also is, and `mayWrite` only choose what to offer. */
export class Api {
  readonly session: Session
  readonly admin: boolean
  readonly mayWrite: boolean
  readonly connection: Connection
  readonly events: EventCalls
  readonly hosts: HostCalls
  readonly networks: NetworkCalls
  readonly ports: PortCalls
  readonly subnets: SubnetCalls
  private readonly directories = new Map<string, Promise<readonly Named[]>>()

  constructor(session: Session, onExpiry: () => void) {
    const watched = async (url: string, init: RequestInit): Promise<Response> => {
      const response = await fetch(url, init)
      if (response.status === 401) onExpiry()
      return response
    }
    this.session = session
    this.admin = session.roles.includes('admin') || session.roles.includes('observer')
    this.mayWrite = session.roles.includes('member')
    this.connection = new Connection({ url: ROOT, credentials: { token: session.token }, fetch: watched, retries: 2 })
    this.events = new EventCalls(this.connection)
    this.hosts = new HostCalls(this.connection)
    this.networks = new NetworkCalls(this.connection)
    this.ports = new PortCalls(this.connection)
    this.subnets = new SubnetCalls(this.connection)
  }

  owns(resource: { readonly project_id: string }): boolean {
    return this.admin || resource.project_id === this.session.project.id
  }

  /** The projects or users whose names the caller may know. Each list is asked for once. */
  directory(kind: 'projects' | 'users'): Promise<readonly Named[]> {
    if (!this.admin) return Promise.resolve(kind === 'users' ? [this.session.user] : this.session.projects)
    const list = async (query = ''): Promise<Named[]> =>
      (await this.connection.request<Record<typeof kind, Named[]>>('GET', `/identity/v3/${kind}${query}`))[kind]
    // While the outside Keystone is down, its projects are shown by id.
    const outside = async (): Promise<Named[]> =>
      kind === 'projects' && HAS_OUTSIDE_KEYSTONE ? list('?outside=true').catch(() => []) : []
    const all = async (): Promise<Named[]> => [...(await Promise.all([list(), outside()])).flat(), this.session.user]
    const listed = this.directories.get(kind) ?? all()
    this.directories.set(kind, listed)
    return listed
  }
}

export const ApiContext = createContext<Api | undefined>(undefined)

export function useApi(): Api {
  const api = useContext(ApiContext)
  if (!api) throw new Error('This page needs a login.')
  return api
}
