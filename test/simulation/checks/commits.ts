import { isDeepStrictEqual } from 'node:util'
import { hostId } from '../../../core/hosts/model.ts'
import { address } from '../../../core/ip/address.ts'
import { holds, prefix } from '../../../core/ip/prefix.ts'
import type { Operation, Report } from '../history.ts'
import type { Step, Timeline } from '../timeline.ts'
import { holdingsOf } from './holdings.ts'
import { limitsDuring } from './limits.ts'

/** Replays every commit, and checks what must hold after each: not only when the dust has settled. */
export function checkCommits(timeline: Timeline, history: readonly Operation[], report: Report) {
  const holders = new Map<string, number>()
  const current = new Map<string, Step['after']>()
  const starts = new Map(history.map(({ requestId, start }) => [requestId, start]))

  function checkGain(key: string, { after }: Step) {
    const [relation, kind, id] = key.split(' ')
    const who = `${after.kind} ${after.id} of ${after.requestId}`
    if (key.startsWith('=') && holders.get(key) > 1) report('one holder', `${who} also holds ${key.slice(1)}`)
    const place = current.get(`${kind} ${id}`)?.data
    if ((relation === 'in' && !place) || (relation === 'needs' && place?.retiring)) {
      report('no orphan', `${who} came to ${kind} ${id} after its deletion`)
    }
    const [, subnetId, text] = key.split(' ')
    const cidr = relation === '=address' && current.get(`subnet ${subnetId}`)?.data?.cidr
    if (cidr && !holds(prefix(cidr), address(text))) report('no orphan', `${who} took ${text}, which is not in ${cidr}`)
    if (relation !== 'usage') return
    const limit = Math.max(...limitsDuring(timeline, id, kind, { start: after.start, end: after.committed }))
    if (holders.get(key) > limit) report('quota', `${who} is number ${holders.get(key)} under a limit of ${limit}`)
  }

  function checkDeletion({ before, after: { kind, id, data } }: Step) {
    const retires = data?.retiring && !before.data?.retiring && data.ipv6AddressMode !== 'slaac'
    if ((!data && holders.get(`in ${kind} ${id}`)) || (retires && holders.get(`needs ${kind} ${id}`))) {
      report('no orphan', `${kind} ${id} was deleted while in use`)
    }
  }

  for (const steps of timeline.commits) {
    const gains: [string, Step][] = []
    for (const step of steps) {
      const [had, has] = [holdingsOf(step.before), holdingsOf(step.after)]
      for (const key of had) holders.set(key, holders.get(key) - 1)
      for (const key of has) holders.set(key, (holders.get(key) ?? 0) + 1)
      for (const key of has) if (!had.includes(key)) gains.push([key, step])
      current.set(`${step.after.kind} ${step.after.id}`, step.after)
    }
    for (const [key, step] of gains) checkGain(key, step)
    for (const step of steps) {
      checkDeletion(step)
      checkSuccession(step, report)
      if (step.after.kind === 'port') checkBinding(timeline, step, starts.get(step.after.requestId) ?? 0, report)
    }
  }
}

function checkSuccession({ before, after }: Step, report: Report) {
  if (after.kind === 'task' || !before.data || !after.data || after.data.revision > before.data.revision) return
  if (isDeepStrictEqual(before.data, after.data)) return
  report('no lost update', `${after.requestId} overwrote revision ${before.data.revision} of ${after.kind} ${after.id}`)
}

/** A SLAAC address may come to a port long after its binding, so only IPv4 addresses count. */
function checkBinding(timeline: Timeline, { before, after }: Step, since: number, report: Report) {
  const port = after.data
  for (const { subnetId, address } of port?.host ? port.fixedIps : []) {
    const { segmentId, family } = timeline.first('subnet', subnetId)
    const kept = before.data?.host === port.host && before.data.fixedIps.some((old) => old.address === address)
    if (!segmentId || family === 6 || kept) continue
    const reports = timeline.during('host', hostId(port.host), { start: since, end: after.committed })
    if (reports.some(({ data }) => isAttached(data, timeline.first('segment', segmentId)))) continue
    report('binding', `${after.requestId} bound port ${port.id} to ${port.host}, which did not reach ${address}`)
  }
}

export function isAttached(host, { type, physicalNetwork }): boolean {
  return physicalNetwork
    ? host?.bridgeMappings[physicalNetwork] !== undefined
    : Boolean(host?.tunnelTypes.includes(type))
}
