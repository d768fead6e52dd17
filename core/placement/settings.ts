import * as v from 'valibot'
import { defineSettings, textSetting as text, urlSetting as url } from '../platform/config/settings.ts'

const placementKeys = v.strictObject({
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
  placement_url: v.optional(url),
  nova_url: v.optional(url),
})

export type PlacementSettings = v.InferOutput<typeof placementKeys>

/** The sync is off until the section names a way to Placement. */
export function isSyncOn(settings: PlacementSettings): boolean {
  return settings.auth_url !== undefined || settings.placement_url !== undefined
}

function hasCredentials(settings: PlacementSettings): boolean {
  if (settings.auth_url === undefined) return settings.token !== undefined
  const byPassword = settings.username && settings.password && settings.project_name
  return Boolean(byPassword || (settings.application_credential_id && settings.application_credential_secret))
}

export const placementSettings = defineSettings(
  'placement',
  v.pipe(
    placementKeys,
    v.forward(
      v.check(
        (settings) => isSyncOn(settings) || !(settings.nova_url || settings.token || settings.username),
        'is needed, or else placement_url, for the other keys to have any effect',
      ),
      ['auth_url'],
    ),
    v.forward(
      v.check(
        (settings) => !isSyncOn(settings) || hasCredentials(settings),
        'is needed with username, password and project_name, or with application_credential_id and ' +
          'application_credential_secret; without Keystone, set token instead',
      ),
      ['auth_url'],
    ),
  ),
)
