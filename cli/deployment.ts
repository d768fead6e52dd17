import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { ConnectionOptions, Credentials } from '../client/client.ts'
import { nodeFetch } from '../client/node-fetch.ts'
import type { Cloud } from './clouds.ts'
import { named, projectIn, userIn } from './names.ts'
import { readTextFile } from './text-file.ts'

/** Where `berth serve` keeps its data unless told otherwise, and the entry that it writes there. */
export const LOCAL_DATA = '.berth'
export const LOCAL_CLOUD = 'berth'

export function localCloudsFile(data = LOCAL_DATA): string {
  return resolve(data, 'clouds.yaml')
}

/** Settings, with a way to say that one is missing. */
interface Source {
  readonly cloud: Cloud
  lacks(key: string): Error
}

/** In order: the named entry of clouds.yaml, the OS_ variables, and the server whose data is in this folder. */
export async function findDeployment(flag: string | undefined, env: NodeJS.ProcessEnv): Promise<ConnectionOptions> {
  const name = flag || env.OS_CLOUD
  const source = !name && env.OS_AUTH_URL ? fromEnvironment(env) : await fromFile(name, env)
  const { auth_url: url, cacert = env.OS_CACERT, verify = '', insecure = '' } = source.cloud
  if (!url) throw source.lacks('auth_url')
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Error(`The auth URL ${url} must begin with http:// or https://, as in http://127.0.0.1:9696/identity/v3.`)
  }
  const trusting = /^(false|no|off)$/i.test(verify) || /^(true|yes|on|1)$/i.test(insecure)
  const ca = cacert && url.startsWith('https:') ? readTextFile(cacert) : undefined
  return {
    url,
    credentials: credentialsOf(source),
    endpoint: source.cloud.berth_endpoint_override ?? env.OS_BERTH_ENDPOINT_OVERRIDE,
    interface: source.cloud.interface?.replace(/URL$/, ''),
    region: source.cloud.region_name,
    fetch: nodeFetch({ ca, ...(trusting && { rejectUnauthorized: false }) }),
  }
}

function fromEnvironment(env: NodeJS.ProcessEnv): Source {
  const set = Object.entries(env).filter(([name, value]) => name.startsWith('OS_') && value)
  return {
    cloud: Object.fromEntries(set.map(([name, value]) => [name.slice(3).toLowerCase(), value])),
    lacks: (key) => new Error(`OS_AUTH_URL is set, but OS_${key.toUpperCase()} is not.`),
  }
}

async function fromFile(wanted: string | undefined, env: NodeJS.ProcessEnv): Promise<Source> {
  const { findFile, readClouds } = await import('./clouds.ts')
  const local = existsSync(localCloudsFile()) ? localCloudsFile() : undefined
  // Unasked, Berth does not pick an entry from the usual places: they may be for some other cloud.
  const path = (wanted ? findFile('clouds', env) : env.OS_CLIENT_CONFIG_FILE) || local
  if (!path && wanted)
    throw new Error(`There is no clouds.yaml to find ${wanted} in. Set OS_CLIENT_CONFIG_FILE to its path.`)
  if (!path)
    throw new Error('No deployment is named. Set OS_CLOUD or OS_AUTH_URL, or run `berth serve` in this folder.')
  const clouds = readClouds(path)
  const names = [...clouds.keys()]
  const name = wanted || (names.length === 1 && names[0]) || LOCAL_CLOUD
  const entry = clouds.get(name)
  if (!entry) {
    const advice = names.length > 0 ? `Choose one with --os-cloud: ${names.join(', ')}` : 'Add it under "clouds:"'
    throw new Error(`${path} has no cloud ${name}. ${advice}.`)
  }
  const secure = findFile('secure', env)
  return {
    cloud: { password: env.OS_PASSWORD, ...entry, ...(secure && readClouds(secure).get(name)) },
    lacks: (key) => new Error(`Cloud ${name} in ${path} has no ${key} under "auth:".`),
  }
}

function credentialsOf({ cloud, lacks }: Source): Credentials {
  const user = userIn(cloud)
  const applicationCredential = named(cloud.application_credential_id, cloud.application_credential_name)
  const { auth_type: type = '', password, token, application_credential_secret: secret } = cloud
  if (type.endsWith('applicationcredential') || (!type && applicationCredential)) {
    if (!applicationCredential) throw lacks('application_credential_id')
    if (!secret) throw lacks('application_credential_secret')
    return { applicationCredential, secret, user }
  }
  if (type.endsWith('token') || (!type && token && !password)) {
    if (!token) throw lacks('token')
    return { token }
  }
  if (!user) throw lacks('username')
  if (!password) throw lacks('password')
  const project = projectIn(cloud)
  return { user, password, project, ...(!project && cloud.system_scope && { system: true }) }
}
