import { type Port, ports } from '../network/model.ts'
import { requireTarget, Totals } from '../platform/check/derived.ts'
import { drop, put } from '../platform/check/finding.ts'
import { nameOf, type Scan, sentence } from '../platform/check/scan.ts'
import { type Key, keyId, type Row, sumOf } from '../platform/store/item.ts'
import { EVERY_SLOT } from '../platform/store/slots.ts'
import { guardKey, type Roster, rosterKey, termsOf } from './members/rosters.ts'
import { addressGroups, countsKey, remoteOf, rules, securityGroups } from './model.ts'

/** What rules and ports name exists, and the counts that keep it from being deleted are right. */
export function checkSecurityGroups(scan: Scan): void {
  const totals = new Totals()
  for (const rule of scan.all(rules)) {
    const { groupId, remoteGroupId, remoteAddressGroupId } = rule.data
    requireTarget(scan, rule, securityGroups, groupId)
    if (remoteGroupId !== groupId) requireTarget(scan, rule, securityGroups, remoteGroupId)
    requireTarget(scan, rule, addressGroups, remoteAddressGroupId)
    totals.add(countsKey(groupId), { rules: 1 })
    const remote = remoteOf(rule.data)
    if (remote) totals.add(countsKey(remote), { references: 1 })
  }
  const uses = usesOf(scan)
  for (const use of uses) {
    checkRoster(scan, use)
    totals.add(countsKey(use.groupId), { projects: 1 })
  }
  const rosters = new Set(uses.map(({ groupId, projectId }) => keyId(rosterKey(groupId, projectId))))
  for (const guard of scan.family('security_guard')) {
    const roster = { pk: rosterKey(guard.pk.split('#')[1] ?? '', '').pk, sk: guard.sk }
    if (rosters.has(keyId(roster))) continue
    scan.report('count', guard, 'No roster of a security group lists this guard.', [guard, roster], [drop(guard)])
  }
  totals.require(scan, 'security_counts', ['rules', 'references', 'projects'])
}

/** One project's ports in one group. */
interface Use {
  readonly groupId: string
  readonly projectId: string
  readonly members: Row<Port>[]
}

/** Those that have a roster, or should have. */
function usesOf(scan: Scan): Use[] {
  const uses = new Map<string, Use>()
  const use = (groupId: string, projectId: string): Use => {
    const name = keyId(rosterKey(groupId, projectId))
    const found = uses.get(name) ?? { groupId, projectId, members: [] }
    uses.set(name, found)
    return found
  }
  for (const { pk, data } of scan.family<Roster>('security_roster')) use(pk.split('#')[1] ?? '', data.projectId)
  for (const port of scan.all(ports)) {
    for (const id of port.data.securityGroups) {
      const group = scan.find(securityGroups, id)
      if (group && !group.data.retiring) use(id, port.data.projectId).members.push(port)
      else {
        const message = `${sentence(nameOf(port))} is in security group ${id}, which does not exist. Take it out.`
        scan.report('dangling', port, message, [port, securityGroups.key(id)])
      }
    }
  }
  return [...uses.values()]
}

function checkRoster(scan: Scan, { groupId, projectId, members }: Use): void {
  const key = rosterKey(groupId, projectId)
  const roster = scan.get<Roster>(key)?.data
  const group = scan.find(securityGroups, groupId)?.data
  const keyOf = (slot: number): Key => guardKey(groupId, projectId, slot)
  const stored = EVERY_SLOT.flatMap((slot) => scan.get(keyOf(slot)) ?? [])
  const terms = group && !group.retiring ? termsOf(group, projectId) : undefined
  const counted = sumOf(stored, 'ports')
  const whole =
    roster?.slots.length === stored.length &&
    roster.slots.every((slot) => scan.get(keyOf(slot))?.counts.epoch === roster.epoch)
  // A roster learns of a new grant only when a member needs it.
  const current = roster?.stateful === terms?.stateful && roster?.isDefault === terms?.isDefault
  if (whole && current && (terms?.permitted || !roster.permitted) && counted === members.length) return

  const about = `Project ${projectId} has ${members.length} port(s) in security group ${groupId}`
  const fault = counted === members.length ? 'its roster is not in order' : `its guards count ${counted}`
  // Another epoch makes every instance read the roster again.
  const epoch = (roster?.epoch ?? 0) + 1
  const rebuilt = terms
    ? [put(keyOf(0), undefined, { epoch, ports: members.length }), put(key, { projectId, epoch, slots: [0], ...terms })]
    : [drop(key)]
  const surplus = stored.filter((guard) => !terms || guard.pk !== keyOf(0).pk).map(drop)
  const evidence = [key, securityGroups.key(groupId), ...EVERY_SLOT.map(keyOf)]
  scan.report('count', key, `${about}, but ${fault}.`, evidence, [...surplus, ...rebuilt])
}
