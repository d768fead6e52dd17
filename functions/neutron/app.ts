import { Hono } from 'hono'
import { authenticated } from '../http/authenticated.ts'
import type { AppEnv } from '../http/env.ts'
import { noSuchRoute } from '../http/failure.ts'
import { absentEndpoints } from './absent.ts'
import { addressGroupEndpoints } from './address-groups.ts'
import { addressScopeEndpoints } from './address-scopes.ts'
import { agentEndpoints } from './agents.ts'
import { bindingEndpoints } from './bindings.ts'
import { discoveryEndpoints, versionEndpoints } from './discovery.ts'
import { mountPaths } from './endpoints.ts'
import { renderError } from './errors.ts'
import { availabilityEndpoints } from './ip-availability.ts'
import { networkEndpoints } from './networks.ts'
import { portEndpoints } from './ports.ts'
import { quotaEndpoints } from './quotas.ts'
import { rbacPolicyEndpoints } from './rbac-policies.ts'
import { securityGroupEndpoints } from './security-groups.ts'
import { segmentRangeEndpoints } from './segment-ranges.ts'
import { segmentEndpoints } from './segments.ts'
import { subnetPoolEndpoints } from './subnet-pools.ts'
import { subnetEndpoints } from './subnets.ts'

const endpoints = [
  discoveryEndpoints,
  networkEndpoints,
  segmentEndpoints,
  subnetEndpoints,
  portEndpoints,
  bindingEndpoints,
  subnetPoolEndpoints,
  addressScopeEndpoints,
  rbacPolicyEndpoints,
  segmentRangeEndpoints,
  availabilityEndpoints,
  securityGroupEndpoints,
  addressGroupEndpoints,
  quotaEndpoints,
  agentEndpoints,
  absentEndpoints,
].flat()
const [open, closed] = [endpoints.filter(({ route }) => route.open), endpoints.filter(({ route }) => !route.open)]
const version = new Hono<AppEnv>()
mountPaths(version, open)
mountPaths(version.use(authenticated), closed)

/** Neutron's API. Only its two discovery documents need no token. */
export const neutronApp = new Hono<AppEnv>().onError(renderError)
mountPaths(neutronApp, versionEndpoints)
neutronApp.route('/v2.0', version).all('*', noSuchRoute)
