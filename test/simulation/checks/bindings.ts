import { hostId } from '../../../core/hosts/model.ts'
import type { Operation, Report } from '../history.ts'
import type { Step, Timeline } from '../timeline.ts'

const bindingsOf = (port) => (port ? [port, ...port.inactiveBindings].filter(({ host }) => host) : [])

/** `asked` is the request that made the commit, if a client's did. */
export function checkBindings(timeline: Timeline, step: Step, asked: Operation | undefined, report: Report) {
  const { before, after } = step
  const blame = (what: string) => report('binding', `${after.requestId} left port ${after.id} ${what}`)
  const bindings = bindingsOf(after.data)
  if (new Set(bindings.map(({ host }) => host)).size < bindings.length) blame('with two bindings on one host')
  for (const { host, plugged, boundSegmentId } of bindings) {
    const old = bindingsOf(before.data).find((binding) => binding.host === host)
    if (plugged && !(boundSegmentId && after.data.adminStateUp)) blame(`ACTIVE on ${host}, where it cannot be`)
    const said = asked?.type === 'reportPort' && asked.host === host
    if (plugged && !old?.plugged && !said) blame(`ACTIVE on ${host}, which did not say so`)
    if (host !== after.data.host && !boundSegmentId) continue

    // A SLAAC address may come to a port long after its binding, so only IPv4 addresses count.
    for (const { subnetId, address } of after.data.fixedIps) {
      const { segmentId, family } = timeline.first('subnet', subnetId)
      const kept = old && before.data.fixedIps.some((each) => each.address === address)
      if (!segmentId || family === 6 || kept) continue
      const reports = timeline.during('host', hostId(host), { start: asked?.start ?? 0, end: after.committed })
      if (reports.some(({ data }) => isAttached(data, timeline.first('segment', segmentId)))) continue
      blame(`bound to ${host}, which did not reach ${address}`)
    }
  }
}

export function isAttached(host, { type, physicalNetwork }): boolean {
  return physicalNetwork
    ? host?.bridgeMappings[physicalNetwork] !== undefined
    : Boolean(host?.tunnelTypes.includes(type))
}
