import { hostId } from '../../../core/hosts/model.ts'
import { isOpen, type Operation, type Report } from '../history.ts'
import { isShown, overlaps, type Timeline } from '../timeline.ts'
import { POOL_BLOCKS } from '../workload/site.ts'
import { isShownThroughout } from './answers.ts'
import { isAttached } from './bindings.ts'
import { Holdings } from './holdings.ts'
import { limitsDuring } from './limits.ts'

/** A refusal must have been true at some instant of its request. One that a request has no reason to meet is false. */
export function checkRefusals(timeline: Timeline, history: readonly Operation[], report: Report) {
  const holdings = new Holdings(timeline)
  const held = (key: string, op: Operation) => holdings.peak([key], op) > 0
  const wanted = (op: Operation) => op.creates?.names.length ?? 1

  const reachesThroughout = (op: Operation, segmentId: string) =>
    timeline
      .during('host', hostId(op.host ?? ''), op)
      .every(({ data }) => isAttached(data, timeline.first('segment', segmentId)))

  /** For each subnet that the request could have used from its start to its end, its versions. */
  const usable = (op: Operation) =>
    timeline
      .lives('subnet')
      .filter(([, { data }]) => data.networkId === op.about.network && (op.about.subnet ?? data.id) === data.id)
      .filter(
        ([, { data }]) => !data.segmentId || (op.about.subnet && !op.host) || reachesThroughout(op, data.segmentId),
      )
      .map((life) => life.filter((version) => overlaps(version, op)))
      .filter((versions) => versions.every(isShown))

  const reasons: Record<string, (op: Operation) => boolean> = {
    addresses_exhausted(op) {
      const keys = usable(op)
        .filter(([{ data }]) => data.family === 4)
        .flatMap((versions) =>
          versions.map(({ data }) => addressKeys(data)).reduce((a, b) => a.filter((key) => b.includes(key))),
        )
      return keys.length - holdings.peak(keys, op) < wanted(op)
    },
    no_floating_pool: (op) => reasons.addresses_exhausted(op),
    address_taken: (op) => held(`=address ${op.about.subnet} ${op.address}`, op),
    mac_taken: (op) => held(`=mac ${op.about.network} ${op.mac}`, op),
    vlan_in_use: (op) => held(`=vlan ${op.vlan}`, op),
    network_in_use: (op) => held(`needs network ${op.about.network}`, op),
    group_in_use: (op) => held(`needs security_group ${op.about.security_group}`, op),
    policy_in_use: (op) => held(`needs ${op.about.object}`, op),
    subnet_in_use: (op) => held(`needs subnet ${op.about.subnet}`, op),
    prefix_unavailable: (op) =>
      holdings.peak([`in subnet_pool ${op.about.subnet_pool}`], op) + wanted(op) > POOL_BLOCKS,
    over_quota(op) {
      const projectId = op.projectId ?? timeline.first('port', op.about.port).projectId
      const kind = op.creates?.kind ?? 'port'
      return [kind, ...(kind === 'port' ? ['ipv4_address'] : [])].some((resource) => {
        const limit = Math.min(...limitsDuring(timeline, projectId, resource, op))
        return holdings.peak([`usage ${resource} ${projectId}`], op) + wanted(op) > limit
      })
    },
    stale_revision: (op) =>
      timeline.during('port', op.about.port, op).some(({ data }) => data?.revision !== op.revision),
    invalid_fixed_ip: (op) => op.about.subnet && usable(op).length === 0,
    host_not_connected: (op) => usable(op).length === 0,
    host_cannot_reach_addresses: (op) =>
      timeline
        .during('port', op.about.port, op)
        .flatMap(({ data }) => data?.fixedIps ?? [])
        .map(({ subnetId }) => timeline.first('subnet', subnetId).segmentId)
        .some((segmentId) => segmentId && !reachesThroughout(op, segmentId)) ||
      // New addresses must suit a migration's target too.
      timeline.during('port', op.about.port, op).some(({ data }) => data?.inactiveBindings.length > 0),
  }

  /** What lies in a network goes with it. */
  function wasGone(op: Operation, kind: string) {
    const id = op.about?.[kind]
    if (!id) return false
    const networkId = timeline.first(kind, id)?.networkId
    return (
      !isShownThroughout(timeline, kind, id, op) ||
      (networkId && !isShownThroughout(timeline, 'network', networkId, op))
    )
  }

  for (const op of history) {
    if (op.outcome === 'ok' || isOpen(op) || op.may?.includes(op.outcome)) continue
    const [, missing] = op.outcome.match(/^(.*)_not_found$/) ?? []
    if (missing ? wasGone(op, missing) : reasons[op.outcome]?.(op)) continue
    report('true refusal', `${op.type} ${op.requestId} got a false ${op.outcome}`)
  }
}

/** No pool of the workload crosses a /24. */
function addressKeys({ id, pools }): string[] {
  return pools.flatMap(({ start, end }) => {
    const [first, last] = [start, end].map((address) => Number(address.split('.')[3]))
    return Array.from({ length: last - first + 1 }, (_, n) => `=address ${id} ${start.replace(/\d+$/, first + n)}`)
  })
}
