import { X509Certificate } from 'node:crypto'
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Document, parseDocument } from 'yaml'
import { DOMAIN, REGION } from '../contract/keystone/values.ts'
import { ensureFirstAdmin, FIRST_ADMIN, hasAdmin, resetFirstAdmin } from '../core/identity/admins.ts'
import { randomSecret } from '../core/identity/password.ts'
import type { Context } from '../core/platform/context.ts'
import { systemRandom } from '../core/platform/system.ts'

/** The entry that the first start writes. */
const CLOUD = 'berth'

function cloudsFile(data: string): string {
  return resolve(data, 'clouds.yaml')
}

/** Writes atomically. Only the owner may read the file. */
export function writePrivate(path: string, text: string): void {
  const draft = `${path}.${process.pid}`
  writeFileSync(draft, text, { mode: 0o600, flush: true })
  renameSync(draft, path)
}

/** Deleting the file ends every token at the next start. */
export function tokenKeyIn(data: string): string {
  const path = join(data, 'token.key')
  if (!existsSync(path)) writePrivate(path, `${randomSecret({ random: systemRandom })}\n`)
  return readFileSync(path, 'utf8').trim()
}

export interface AdminOptions {
  readonly data: string
  readonly url: string
  readonly tlsCert?: string
  readonly adminPassword?: string
  readonly resetAdmin?: boolean
}

/** Makes the first admin if there is none, and keeps the folder's clouds.yaml pointing at this server. */
export async function provideAdmin(ctx: Context, options: AdminOptions): Promise<void> {
  const path = cloudsFile(options.data)
  const exists = await hasAdmin(ctx)
  if (exists && !options.resetAdmin) return updateCloudsUrl(path, options)
  const password = options.adminPassword || randomSecret(ctx)
  // The file comes first: a crash in between must not leave an admin whose password nobody has.
  writePrivate(path, cloudsYaml(password, options))
  if (exists) await resetFirstAdmin(ctx, password)
  else if (!(await ensureFirstAdmin(ctx, password))) rmSync(path)
}

function cloudsYaml(password: string, { url, tlsCert }: AdminOptions): string {
  const auth = {
    auth_url: `${url}/identity/v3`,
    username: FIRST_ADMIN,
    password,
    project_name: FIRST_ADMIN,
    user_domain_name: DOMAIN.name,
    project_domain_name: DOMAIN.name,
  }
  const cloud = { auth, region_name: REGION, identity_api_version: 3, cacert: tlsCert && selfSigned(tlsCert) }
  // Python reads YAML 1.1, in which more words need quotes.
  return new Document({ clouds: { [CLOUD]: cloud } }, { compat: 'yaml-1.1' }).toString({ lineWidth: 0 })
}

/** Changes only the address, and leaves alone a file that is gone or that its owner has made something else of. */
function updateCloudsUrl(path: string, { url, tlsCert }: AdminOptions): void {
  if (!existsSync(path)) return
  const document = parseDocument(readFileSync(path, 'utf8'), { schema: 'failsafe' })
  const key = ['clouds', CLOUD, 'auth', 'auth_url']
  if (document.errors.length > 0 || !document.hasIn(key) || document.getIn(key) === `${url}/identity/v3`) return
  document.setIn(key, `${url}/identity/v3`)
  const cacert = tlsCert && selfSigned(tlsCert)
  if (cacert) document.setIn(['clouds', CLOUD, 'cacert'], cacert)
  writePrivate(path, document.toString({ lineWidth: 0 }))
}

/** The certificate's path, if it is its own authority: clients must then be told to trust it. */
function selfSigned(path: string): string | undefined {
  const { issuer, subject } = new X509Certificate(readFileSync(path))
  return issuer === subject ? resolve(path) : undefined
}
