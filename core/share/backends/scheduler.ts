import type { MessageCause } from '../messages/model.ts'
import type { ShareNetwork, ShareServer, ShareSubnet } from '../model.ts'
import { unmetSpec } from '../specs/match.ts'
import { type ExtraSpecs, specZones } from '../specs/model.ts'
import type { BackendStatus } from './pools.ts'
import { freeOf, shortageOf } from './pools.ts'

/** What a new share asks for. */
export interface ShareRequest {
  readonly protocol: string
  readonly size: number
  readonly specs: ExtraSpecs
  readonly zone: string | undefined
  /** Missing for a share that needs no server. */
  readonly network: ShareNetwork | undefined
  /** The project's servers on that share network. */
  readonly servers: readonly ShareServer[]
}

export interface Choice extends BackendStatus {
  /** The group of subnets that serves the back end's zone. */
  readonly subnets: readonly ShareSubnet[]
  /** The server to use, if there is one already. */
  readonly server: ShareServer | undefined
}

export interface NoValidHost {
  readonly cause: MessageCause
  readonly detail: string
}

/**
 * Each filter returns why it rules a back end out, or false. The user is told the reason of the filter that removes the
 * last back end, so they are ordered to make that the most useful one.
 */
const FILTERS: readonly (readonly [MessageCause, (candidate: Choice, request: ShareRequest) => string | false])[] = [
  [
    'no_capabilities',
    ({ capabilities }, { specs }) => {
      const unmet = unmetSpec(specs, capabilities)
      return unmet !== undefined && `the share type's extra spec ${unmet} is not met`
    },
  ],
  [
    'no_capabilities',
    ({ backend }, { protocol }) =>
      !backend.driver.abilities.protocols.includes(protocol) && `${protocol} is not offered`,
  ],
  [
    'no_zone',
    ({ backend }, { zone, specs }) => {
      const zones = zone ? [zone] : specZones(specs)
      return zones?.includes(backend.zone) === false && `no suitable back end is in zone ${zones.join(' or ')}`
    },
  ],
  [
    'no_zone',
    ({ backend, subnets }, { network }) =>
      network !== undefined && subnets.length === 0 && `the share network has no subnet for zone ${backend.zone}`,
  ],
  [
    'no_zone',
    ({ backend, subnets }) =>
      subnets.length > 1 &&
      !backend.driver.abilities.multipleSubnets &&
      `the share network has ${subnets.length} subnets for zone ${backend.zone}, where the back end lacks share_server_multiple_subnet_support`,
  ],
  [
    'no_valid_host',
    ({ backend, subnets }) =>
      backend.helper?.needsSubnetIds === true &&
      subnets.some(({ neutronSubnetId }) => neutronSubnetId === null) &&
      "the back end serves tenants' own networks, and the share network names no network and subnet",
  ],
  ['no_valid_host', ({ enabled }) => !enabled && 'the back end is disabled'],
  ['no_valid_host', ({ up, fault = '' }) => !up && `the back end is down: ${fault.replace(/\.$/, '')}`],
  ['no_capacity', (candidate, { size }) => shortageOf(candidate, size) ?? false],
]

/** The subnets that serve a zone: its own, or else the default ones. */
export function subnetsFor(network: ShareNetwork, zone: string): ShareSubnet[] {
  const own = network.subnets.filter((subnet) => subnet.zone === zone)
  return own.length > 0 ? own : network.subnets.filter((subnet) => subnet.zone === null)
}

/**
 * Chooses among the back ends that pass every filter: one where the project has a server already, else the one with the
 * most free capacity, else one whose servers can take more subnets later, else the least used.
 */
export function schedule(statuses: readonly BackendStatus[], request: ShareRequest): Choice | NoValidHost {
  let left = statuses.map((status) => candidateOf(status, request))
  for (const [cause, filter] of FILTERS) {
    const reasons = left.map((candidate) => filter(candidate, request))
    left = left.filter((_, index) => !reasons[index])
    if (left.length === 0 && reasons.length > 0) return { cause, detail: `${[...new Set(reasons)].join('; ')}.` }
  }
  const score = (candidate: Choice): number[] => [
    Number(candidate.server !== undefined),
    Math.min(freeOf(candidate), Number.MAX_SAFE_INTEGER),
    Number(candidate.capabilities.network_allocation_update_support),
    -candidate.usage.gigabytes,
  ]
  const better = (a: Choice, b: Choice): number =>
    score(b)
      .map((value, index) => value - (score(a)[index] ?? 0))
      .find((difference) => difference !== 0) ?? 0
  return left.sort(better)[0] ?? { cause: 'no_valid_host', detail: 'no back end is configured.' }
}

function candidateOf(status: BackendStatus, { network, servers }: ShareRequest): Choice {
  const { name, zone } = status.backend
  const subnets = network ? subnetsFor(network, zone) : []
  const fits = (server: ShareServer): boolean =>
    server.backend === name &&
    server.zone === subnets[0]?.zone &&
    (server.pending === 'setup' ||
      (server.status === 'active' && server.pending === null && server.identifier !== null))
  return { ...status, subnets, server: servers.find(fits) }
}
