import * as v from 'valibot'
import { hasLogin, loginKeys, NEEDS_LOGIN } from '../platform/config/login.ts'
import { booleanSetting, defineSettings, integerSetting, listSetting, urlSetting } from '../platform/config/settings.ts'
import { shareDefaults } from '../platform/quota/model.ts'

export const hostSetting = v.pipe(v.string(), v.regex(/^[^@#\s]+$/, 'must be a host name'))

/**
 * The share settings in [DEFAULT]. Unknown keys pass here because, as in manila.conf, the section may also hold a
 * network helper's options; backends/config.ts refuses the keys that nothing reads.
 */
export const defaultSection = v.object({
  enabled_backends: v.optional(listSetting),
  enabled_share_backends: v.optional(listSetting),
  default_share_type: v.optional(v.string()),
  default_share_network: v.optional(v.string()),
  host: v.optional(hostSetting, 'berth'),
  storage_availability_zone: v.optional(v.pipe(v.string(), v.nonEmpty('must not be empty')), 'nova'),
  automatic_share_server_cleanup: v.optional(booleanSetting, 'true'),
  unused_share_server_cleanup_interval: v.optional(integerSetting(1, 525_600), '10'),
  soft_deleted_share_retention_time: v.optional(integerSetting(0, 2 ** 31 - 1), '604800'),
})

export const shareSettings = defineSettings('DEFAULT', defaultSection)

/** Where manila.conf has the default quotas. Those in [quotas] come first. */
export const manilaQuotaSettings = defineSettings('quota', v.strictObject(shareDefaults))

const neutronKeys = v.strictObject({
  ...loginKeys,
  neutron_url: v.optional(urlSetting),
  // This comes along when the section is copied from manila.conf, and has no effect.
  auth_type: v.optional(v.string()),
})

export type NeutronSettings = v.InferOutput<typeof neutronKeys>

/** The `neutron` helper uses Berth's own networks until the section names a way to another Neutron. */
export function isOutsideNeutron({ auth_url, neutron_url }: NeutronSettings): boolean {
  return auth_url !== undefined || neutron_url !== undefined
}

function isComplete(settings: NeutronSettings): boolean {
  if (isOutsideNeutron(settings)) return hasLogin(settings)
  return !(settings.token || settings.username || settings.application_credential_id)
}

export const neutronSettings = defineSettings(
  'neutron',
  v.pipe(
    neutronKeys,
    v.forward(v.check(isComplete, `${NEEDS_LOGIN}; without Keystone, set neutron_url and token instead`), ['auth_url']),
  ),
  { unlessOwned: true },
)
