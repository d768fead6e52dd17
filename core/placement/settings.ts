import * as v from 'valibot'
import { hasLogin, loginKeys, NEEDS_LOGIN } from '../platform/config/login.ts'
import { defineSettings, urlSetting as url } from '../platform/config/settings.ts'

const placementKeys = v.strictObject({
  ...loginKeys,
  placement_url: v.optional(url),
  nova_url: v.optional(url),
})

export type PlacementSettings = v.InferOutput<typeof placementKeys>

/** The sync is off until the section names a way to Placement. */
export function isSyncOn(settings: PlacementSettings): boolean {
  return settings.auth_url !== undefined || settings.placement_url !== undefined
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
        (settings) => !isSyncOn(settings) || hasLogin(settings),
        `${NEEDS_LOGIN}; without Keystone, set token instead`,
      ),
      ['auth_url'],
    ),
  ),
)
