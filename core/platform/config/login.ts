import * as v from 'valibot'
import { textSetting as text, urlSetting as url } from './settings.ts'

/** The keys with which a section says how Berth logs in to another cloud. */
export const loginKeys = {
  auth_url: v.optional(url),
  username: v.optional(text),
  password: v.optional(text),
  project_name: v.optional(text),
  user_domain_name: v.optional(text, 'Default'),
  project_domain_name: v.optional(text, 'Default'),
  application_credential_id: v.optional(text),
  application_credential_secret: v.optional(text),
  region_name: v.optional(text),
  interface: v.optional(v.picklist(['public', 'internal', 'admin'], 'must be public, internal or admin'), 'public'),
  /** Sent as it is, to services that run without Keystone. */
  token: v.optional(text),
}

type Login = v.InferOutput<v.ObjectSchema<typeof loginKeys, undefined>>

export function hasLogin(settings: Login): boolean {
  if (settings.auth_url === undefined) return settings.token !== undefined
  const byPassword = settings.username && settings.password && settings.project_name
  return Boolean(byPassword || (settings.application_credential_id && settings.application_credential_secret))
}

/** What is said of `auth_url` when a section has no login. */
export const NEEDS_LOGIN =
  'is needed with username, password and project_name, or with application_credential_id and ' +
  'application_credential_secret'
