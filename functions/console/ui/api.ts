import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import { Connection } from '../../../client/connection.ts'
import { DrainCalls } from '../../../client/drains.ts'
import { EventCalls } from '../../../client/events.ts'
import { HostCalls } from '../../../client/hosts.ts'
import { NetworkCalls, PortCalls, SegmentCalls, SubnetCalls } from '../../../client/networks.ts'
import { SearchCalls } from '../../../client/search.ts'
import { ShareCalls } from '../../../client/shares.ts'
import { StatusCalls } from '../../../client/status.ts'
import { TaskCalls } from '../../../client/tasks.ts'
import { HAS_OUTSIDE_KEYSTONE, type Named, ROOT, type Session } from './session.ts'

export type Directory = 'projects' | 'users'

/** The public APIs with one session's token. `admin`, which an observer also is, and the two `may` flags only choose what to offer. */
export class Api {
  readonly session: Session
  readonly admin: boolean
  readonly mayWrite: boolean
  readonly mayAdminister: boolean
  readonly connection: Connection
  readonly drains: DrainCalls
  readonly events: EventCalls
  readonly hosts: HostCalls
  readonly networks: NetworkCalls
  readonly ports: PortCalls
  readonly search: SearchCalls
  readonly segments: SegmentCalls
  readonly shares: ShareCalls
  readonly status: StatusCalls
  readonly subnets: SubnetCalls
  readonly tasks: TaskCalls
  private readonly directories = new Map<string, Promise<readonly Named[]>>()
  private readonly asking = new Map<string, Promise<Named[]>>()
  private readonly missed = new Set<string>()

  constructor(session: Session, onExpiry: () => void) {
    const watched = async (url: string, init: RequestInit): Promise<Response> => {
      const response = await fetch(url, init)
      if (response.status === 401) onExpiry()
      return response
    }
    this.session = session
    this.admin = session.roles.includes('admin') || session.roles.includes('observer')
    this.mayWrite = session.roles.includes('member')
    this.mayAdminister = session.roles.includes('admin')
    this.connection = new Connection({ url: ROOT, credentials: { token: session.token }, fetch: watched, retries: 2 })
    this.drains = new DrainCalls(this.connection)
    this.events = new EventCalls(this.connection)
    this.hosts = new HostCalls(this.connection)
    this.networks = new NetworkCalls(this.connection)
    this.ports = new PortCalls(this.connection)
    this.search = new SearchCalls(this.connection)
    this.segments = new SegmentCalls(this.connection)
    this.shares = new ShareCalls(this.connection)
    this.status = new StatusCalls(this.connection)
    this.subnets = new SubnetCalls(this.connection)
    this.tasks = new TaskCalls(this.connection)
  }

  owns(resource: { readonly project_id: string }): boolean {
    return this.admin || resource.project_id === this.session.project.id
  }

  mayChange(resource: { readonly project_id: string }): boolean {
    return this.mayAdminister || (this.mayWrite && resource.project_id === this.session.project.id)
  }

  /** Empty if the caller cannot see it. The rows of a table that ask at once share one request. */
  networkNamed(id: string): Promise<Named[]> {
    const asked =
      this.asking.get(id) ?? this.networks.list({ id, fields: ['id', 'name'] }).finally(() => this.asking.delete(id))
    this.asking.set(id, asked)
    return asked
  }

  /** An id that is not in the list has it read once more, since it may be a new user's or project's. */
  async nameOf(kind: Directory, id: string): Promise<string | undefined> {
    const known = this.directory(kind)
    const nameIn = (list: readonly Named[]): string | undefined => list.find((each) => each.id === id)?.name
    const name = nameIn(await known)
    if (name !== undefined) return name
    if (!this.missed.has(id) && this.directories.get(kind) === known) this.directories.delete(kind)
    this.missed.add(id)
    return nameIn(await this.directory(kind))
  }

  /** The projects or users whose names the caller may know. */
  directory(kind: Directory): Promise<readonly Named[]> {
    if (!this.admin) return Promise.resolve(kind === 'users' ? [this.session.user] : this.session.projects)
    const listed = this.directories.get(kind) ?? this.readDirectory(kind)
    this.directories.set(kind, listed)
    listed.catch(() => this.directories.delete(kind))
    return listed
  }

  private async readDirectory(kind: Directory): Promise<Named[]> {
    const list = async (query = ''): Promise<Named[]> =>
      (await this.connection.request<Record<Directory, Named[]>>('GET', `/identity/v3/${kind}${query}`))[kind]
    // While the outside Keystone is down, its projects are shown by id.
    const outside = kind === 'projects' && HAS_OUTSIDE_KEYSTONE ? list('?outside=true').catch(() => []) : []
    const all = [...(await Promise.all([list(), outside])).flat(), ...(kind === 'users' ? [this.session.user] : [])]
    return [...new Map(all.map((each) => [each.id, each])).values()]
  }
}

export const ApiContext = createContext<Api | undefined>(undefined)

export function useApi(): Api {
  const api = useContext(ApiContext)
  if (!api) throw new Error('This page needs a login.')
  return api
}
