import { DHCP_OWNER } from '../../../core/network/model.ts'
import { overlaps, type Timeline, type Version, type Window } from '../timeline.ts'
import { GUEST } from '../workload/site.ts'

/** What a resource takes up, also while it is staged or retiring. Keys that start with `=` allow one holder only. */
export function holdingsOf({ kind, data }: Version): string[] {
  if (!data) return []
  if (kind === 'network') return [`usage network ${data.projectId}`]
  if (kind === 'segment')
    return [`=vlan ${data.physicalNetwork ?? data.type} ${data.segmentationId}`, `in network ${data.networkId}`]
  if (kind === 'subnet') {
    const pooled = data.subnetPoolId
      ? [`=prefix ${data.subnetPoolId} ${data.cidr}`, `in subnet_pool ${data.subnetPoolId}`]
      : []
    const placed = data.segmentId ? [`in segment ${data.segmentId}`] : []
    return [`usage subnet ${data.projectId}`, `in network ${data.networkId}`, ...pooled, ...placed]
  }
  if (kind === 'security_group_rule')
    return [data.groupId, data.remoteGroupId ?? []].flat().map((id) => `in security_group ${id}`)
  if (kind !== 'port') return []
  const groups = data.securityGroups.map((id) => `security_group ${id}`)
  const granted = data.projectId === GUEST ? [`network ${data.networkId}`, ...groups] : []
  const charged = data.fixedIps.filter(({ address }) => address.includes('.'))
  const places = [
    `network ${data.networkId}`,
    ...new Set(data.fixedIps.map(({ subnetId }) => `subnet ${subnetId}`)),
    ...groups,
  ]
  return [
    `=mac ${data.networkId} ${data.mac}`,
    ...data.fixedIps.map(({ subnetId, address }) => `=address ${subnetId} ${address}`),
    ...places.map((place) => `in ${place}`),
    ...granted.map((object) => `guest ${object}`),
    ...(data.deviceOwner === DHCP_OWNER
      ? []
      : [
          `usage port ${data.projectId}`,
          ...charged.map(() => `usage ipv4_address ${data.projectId}`),
          ...places.map((place) => `needs ${place}`),
        ]),
  ]
}

/** Who held what, and when. */
export class Holdings {
  readonly #versions = new Map<string, Version[]>()

  constructor({ commits }: Timeline) {
    for (const { after } of commits.flat()) {
      for (const key of holdingsOf(after)) {
        if (!this.#versions.get(key)?.push(after)) this.#versions.set(key, [after])
      }
    }
  }

  /** The most holders that the keys may have had at one instant of a window. */
  peak(keys: readonly string[], window: Window): number {
    const held = keys.flatMap((key) =>
      (this.#versions.get(key) ?? [])
        .filter((version) => overlaps(version, window))
        .map(({ id, start, end }) => ({ start, end, what: key.startsWith('=') ? key : id })),
    )
    const instants = new Set(held.map(({ start }) => Math.max(start, window.start)))
    const countAt = (at: number) =>
      new Set(held.filter(({ start, end }) => start <= at && at <= end).map(({ what }) => what)).size
    return Math.max(0, ...[...instants].map(countAt))
  }
}
