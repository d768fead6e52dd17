import * as v from 'valibot'
import { defineSettings, integerSetting } from '../platform/config/settings.ts'

const NOT_A_URL = 'must be an http or https URL without a user name or password'
const url = v.pipe(v.string(), v.url(NOT_A_URL), v.regex(/^https?:\/\/[^/@]+(\/|$)/i, NOT_A_URL))
const text = v.pipe(v.string(), v.nonEmpty('must not be empty'))

export const DEFAULT_AGENTS = '1'

export const dhcpSettings = defineSettings(
  'dhcp',
  v.strictObject({
    /** Zero leaves DHCP to servers that Berth does not know. */
    agents_per_segment: v.optional(integerSetting(0, 10), DEFAULT_AGENTS),
    silence_seconds: v.optional(integerSetting(1, 86_400), '75'),
    metadata_upstream: v.optional(url),
    metadata_shared_secret: v.optional(text),
  }),
)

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
