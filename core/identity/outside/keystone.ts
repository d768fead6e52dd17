import type { Keystone } from '../../../openstack/identity.ts'
import type { Context } from '../../platform/context.ts'
import { identityError } from '../errors.ts'
import { type AuthTokenSettings, authTokenSettings } from './settings.ts'

/** The outside Keystone of one request. */
export interface Outside {
  readonly settings: AuthTokenSettings
  /** Whatever goes wrong in the call is Keystone's absence: never the caller's fault, and never a yes. */
  ask<T>(call: (keystone: Keystone) => Promise<T>): Promise<T>
}

/** `undefined` unless one is configured. */
export async function outsideKeystone(ctx: Context): Promise<Outside | undefined> {
  const settings = await authTokenSettings.read(ctx)
  if (settings.auth_url === undefined) return undefined
  return {
    settings,
    ask: (call) =>
      call(ctx.openstack.keystone(settings, () => ctx.deadline - ctx.clock.now())).catch((cause: unknown) => {
        const message =
          'Keystone cannot be reached, or refuses the login in [keystone_authtoken]. Try again shortly. ' +
          `Berth's log has the cause under ${ctx.requestId}.`
        throw identityError('keystone_unavailable', message, { cause })
      }),
  }
}

export async function requireOutside(ctx: Context): Promise<Outside> {
  const outside = await outsideKeystone(ctx)
  if (outside) return outside
  throw identityError('no_outside_keystone', 'No outside Keystone is configured. Set [keystone_authtoken].')
}
