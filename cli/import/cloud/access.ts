import type { Fetch } from '../../../client/connection.ts'
import { ApiError, apiErrorOf, ConnectionError } from '../../../client/errors.ts'
import { nodeFetch } from '../../../client/node-fetch.ts'
import { identityRoot, KeystoneSession, type Proof } from '../../../openstack/keystone.ts'
import { type Cloud, findFile, readClouds } from '../../clouds.ts'
import { projectIn, userIn } from '../../names.ts'
import { readTextFile } from '../../text-file.ts'

const TIMEOUT_MS = 120_000
const PAGE = 500

/** Reads another cloud's lists. Apart from the login it sends nothing but GETs. */
export class SourceCloud {
  private readonly name: string
  private readonly cloud: Cloud
  private readonly fetch: Fetch
  private readonly session: KeystoneSession
  private network = ''
  private readonly identity: string | undefined

  /** By its entry in clouds.yaml. */
  static async open(name: string, env: NodeJS.ProcessEnv): Promise<SourceCloud> {
    const [file, secure] = [findFile('clouds', env), findFile('secure', env)]
    if (!file) throw new Error(`There is no clouds.yaml to find ${name} in. Set OS_CLIENT_CONFIG_FILE to its path.`)
    const clouds = readClouds(file)
    if (!clouds.has(name)) throw new Error(`${file} has no cloud ${name}. It has: ${[...clouds.keys()].join(', ')}.`)
    const source = new SourceCloud(name, { ...clouds.get(name), ...(secure && readClouds(secure).get(name)) })
    await source.findNeutron()
    return source
  }

  private constructor(name: string, cloud: Cloud) {
    this.name = name
    this.cloud = cloud
    const { cacert, verify = '', insecure = '' } = cloud
    const trusting = /^(false|no|off)$/i.test(verify) || /^(true|yes|on|1)$/i.test(insecure)
    this.fetch = nodeFetch({ ca: cacert && readTextFile(cacert), rejectUnauthorized: !trusting })
    const proof = this.proof(cloud.auth_type ?? '')
    this.identity = 'token' in proof ? undefined : identityRoot(this.setting('auth_url'))
    this.session = new KeystoneSession(proof, (body) => this.send(`${this.identity}/auth/tokens`, '', body))
  }

  /** Every page of one of Neutron's collections, or `undefined` if this Neutron does not have it. */
  async list<T>(collection: string, query: Record<string, string> = {}): Promise<T[] | undefined> {
    const pages: T[][] = []
    const markers = new Set<string>()
    for (let marker: string | null = ''; marker !== null; ) {
      if (markers.has(marker))
        throw new Error(`Cloud ${this.name} sends the same page of ${collection} again and again.`)
      markers.add(marker)
      const search = new URLSearchParams({ ...query, limit: String(PAGE), ...(marker && { marker }) })
      const body = await this.get(`${this.network}/v2.0/${collection}?${search}`, marker ? [] : [404])
      if (!body) return undefined
      const key = collection.replace(/.*\//, '').replaceAll('-', '_')
      if (!Array.isArray(body[key]))
        throw new Error(`${this.network} lists no ${collection}. Is that Neutron's address?`)
      pages.push(body[key])
      // Only the marker is taken: behind a proxy the link names an inner address, and the token must not follow it.
      const links = (body[`${key}_links`] ?? []) as { rel: string; href: string }[]
      const next = links.find(({ rel }) => rel === 'next')
      marker = next ? new URL(next.href, this.network).searchParams.get('marker') : null
    }
    return pages.flat()
  }

  /** Empty without Keystone, or without the right to list them. */
  async projects<T>(): Promise<T[]> {
    const body = this.identity ? await this.get(`${this.identity}/projects`, [403, 404]) : undefined
    return (body?.projects ?? []) as T[]
  }

  private async get(url: string, absent: readonly number[]): Promise<Record<string, unknown> | undefined> {
    try {
      return (await this.session.authorized((token) => this.send(url, token))).body
    } catch (error) {
      if (error instanceof ApiError && absent.includes(error.status)) return undefined
      throw error
    }
  }

  private async findNeutron(): Promise<void> {
    const { network_endpoint_override: override, endpoint, region_name: region } = this.cloud
    const side = (this.cloud.network_interface ?? this.cloud.interface ?? 'public').replace(/URL$/, '')
    const listed = await this.session.endpoint('network', side, region)
    const url = override ?? (this.identity ? listed : endpoint)
    if (!url) throw new Error(`Cloud ${this.name} names no Neutron. Give it network_endpoint_override in clouds.yaml.`)
    this.network = url.replace(/(\/v2\.0)?\/*$/, '')
  }

  private proof(type: string): Proof {
    const { cloud } = this
    if (['none', 'noauth'].includes(type)) return { token: '' }
    if (['admin_token', 'token_endpoint'].includes(type)) return { token: this.setting('token') }
    const user = userIn(cloud)
    const { application_credential_id: id, application_credential_name: name = '' } = cloud
    if (type.endsWith('applicationcredential') || (!type && (id || name))) {
      const secret = this.setting('application_credential_secret')
      return id ? { applicationCredential: { id }, secret } : { applicationCredential: { name }, secret, user }
    }
    if (!/^(v3)?(password|token)?$/.test(type)) {
      throw new Error(`Berth cannot log in with ${type}. Give cloud ${this.name} an application credential or a token.`)
    }
    const project = projectIn(cloud)
    if (type.endsWith('token') || (!type && cloud.token && !cloud.password))
      return { earlierToken: this.setting('token'), project }
    return { password: this.setting('password'), user: user ?? { name: this.setting('username') }, project }
  }

  private setting(key: string): string {
    const value = this.cloud[key]
    if (!value) throw new Error(`Cloud ${this.name} has no ${key} under "auth:".`)
    return value
  }

  private async send(
    url: string,
    token: string,
    body?: object,
  ): Promise<{ headers: Headers; text: string; body: Record<string, unknown> }> {
    const response = await this.fetch(url, {
      method: body ? 'POST' : 'GET',
      headers: {
        Accept: 'application/json',
        'Content-Type': 'application/json',
        ...(token && { 'X-Auth-Token': token }),
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((cause: Error) => {
      throw new ConnectionError(`Cannot reach cloud ${this.name} at ${url}: ${cause.message}.`, { cause })
    })
    const text = await response.text()
    if (!response.ok) {
      const error = apiErrorOf(response, text)
      error.message = `Cloud ${this.name} refused ${url}: ${error.message}`
      throw error
    }
    try {
      return { headers: response.headers, text, body: JSON.parse(text) }
    } catch (cause) {
      throw new ConnectionError(`The answer of cloud ${this.name} at ${url} is not JSON.`, { cause })
    }
  }
}
