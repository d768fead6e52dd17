import * as v from 'valibot'
import { hasLogin, loginKeys, NEEDS_LOGIN } from '../../platform/config/login.ts'
import { defineSettings, listSetting, urlSetting } from '../../platform/config/settings.ts'
import { folded } from '../model.ts'

/** OpenStack's policies compare role names without regard to case. */
const roleNames = v.pipe(listSetting, v.mapItems(folded))

const { token: _, ...login } = loginKeys

const keys = v.strictObject({
  ...login,
  /** The address at which users reach Keystone, if it is not `auth_url`. */
  www_authenticate_uri: v.optional(urlSetting),
  service_token_roles: v.optional(roleNames, 'service'),
  admin_roles: v.optional(roleNames, 'admin'),
  observer_roles: v.optional(roleNames, ''),
  member_roles: v.optional(roleNames, 'member, _member_'),
  reader_roles: v.optional(roleNames, 'reader'),
  // These come along when the section is copied from another service's file, and have no effect.
  auth_type: v.optional(v.string()),
  memcached_servers: v.optional(v.string()),
  service_token_roles_required: v.optional(v.string()),
})

export type AuthTokenSettings = v.InferOutput<typeof keys>

function isComplete(settings: AuthTokenSettings): boolean {
  const { auth_url, username, application_credential_id, www_authenticate_uri } = settings
  return hasLogin(settings) || !(auth_url || username || application_credential_id || www_authenticate_uri)
}

/** An outside Keystone is in use once this has an `auth_url`. */
export const authTokenSettings = defineSettings(
  'keystone_authtoken',
  v.pipe(keys, v.forward(v.check(isComplete, NEEDS_LOGIN), ['auth_url'])),
)
