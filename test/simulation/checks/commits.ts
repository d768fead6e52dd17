import { isDeepStrictEqual } from 'node:util'
import { address } from '../../../core/ip/address.ts'
import { holds, prefix } from '../../../core/ip/prefix.ts'
import { isSharedWith } from '../../../core/platform/access.ts'
import type { Operation, Report } from '../history.ts'
import type { Step, Timeline } from '../timeline.ts'
import { GUEST } from '../workload/site.ts'
import { checkBindings } from './bindings.ts'
import { holdingsOf } from './holdings.ts'
import { limitsDuring } from './limits.ts'

/** Replays every commit, and checks what must hold after each: not only when the dust has settled. */
export function checkCommits(timeline: Timeline, history: readonly Operation[], report: Report) {
  const holders = new Map<string, number>()
  const current = new Map<string, Step['after']>()
  const requests = new Map(history.map((operation) => [operation.requestId, operation]))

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

  /** A guest's port rests on a grant of its network, and of each of its groups that is another project's. */
  function checkGrants({ after: { kind, id, data } }: Step) {
    const objects =
      kind === 'port'
        ? [`network ${data?.networkId}`, ...(data?.securityGroups ?? []).map((group) => `security_group ${group}`)]
        : [`${kind} ${id}`]
    for (const object of objects.filter((each) => holders.get(`guest ${each}`) > 0)) {
      const granted = current.get(object)?.data
      if (granted?.projectId !== GUEST && !isSharedWith(granted ?? {}, GUEST)) {
        report('no orphan', `${object} has a port of the guest, with whom it is not shared`)
      }
    }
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
      if (step.after.kind === 'port') checkBindings(timeline, step, requests.get(step.after.requestId), report)
      checkGrants(step)
    }
  }
}

function checkSuccession({ before, after }: Step, report: Report) {
  if (after.kind === 'task' || !before.data || !after.data || after.data.revision > before.data.revision) return
  if (isDeepStrictEqual(before.data, after.data)) return
  report('no lost update', `${after.requestId} overwrote revision ${before.data.revision} of ${after.kind} ${after.id}`)
}
