import * as v from 'valibot'
import { hasLogin, loginKeys, NEEDS_LOGIN } from '../platform/config/login.ts'
import { defineSettings, urlSetting } from '../platform/config/settings.ts'

const novaKeys = v.strictObject({
  ...loginKeys,
  nova_url: v.optional(urlSetting),
  // This comes along when the section is copied from neutron.conf, and has no effect.
  auth_type: v.optional(v.string()),
})

export type NovaSettings = v.InferOutput<typeof novaKeys>

/** Events are off until the section names a way to Nova. */
export function notifiesNova({ auth_url, nova_url }: NovaSettings): boolean {
  return auth_url !== undefined || nova_url !== undefined
}

function isComplete(settings: NovaSettings): boolean {
  if (notifiesNova(settings)) return hasLogin(settings)
  return !(settings.token || settings.username || settings.application_credential_id)
}

export const novaSettings = defineSettings(
  'nova',
  v.pipe(
    novaKeys,
    v.forward(v.check(isComplete, `${NEEDS_LOGIN}; without Keystone, set nova_url and token instead`), ['auth_url']),
  ),
  { unlessOwned: true },
)
