import { hostReach } from '../network/topology/hooks.ts'
import type { Domain } from '../platform/domain.ts'
import { getHost, hosts, reaches } from './model.ts'
import { dhcpSettings } from './settings.ts'

export const hostsDomain: Domain = {
  collections: [hosts],
  settings: [dhcpSettings],
  hooks: [
    hostReach.with(async (ctx, name, segments) => {
      const host = (await getHost(ctx, name))?.data
      return host ? segments.filter((segment) => reaches(host, segment)) : []
    }),
  ],
}
