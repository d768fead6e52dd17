import { isDeepStrictEqual } from 'node:util'
import { defineTopic, type Entry, statesOf, type Topic } from '../hosts/topics/type.ts'
import { type Port, ports } from '../network/model.ts'
import type { Change } from '../platform/domain.ts'
import { subjectOf } from '../platform/events/changes.ts'
import { untilReadable } from '../platform/events/reactions.ts'
import { liveGroups } from './groups/stored.ts'
import { addressGroups, type Rule, remoteOf, rules, type SecurityGroup, securityGroups } from './model.ts'
import { rulesOf } from './rules/stored.ts'

// Any host that knows a group's id may follow it. Proving that it has a port in the group would cost a read of its ports
// for every change, and it learns the id only from such a port.

export interface GroupWithRules {
  readonly group: SecurityGroup
  readonly rules: readonly Rule[]
}

/** The id of the entry in a topic that has just one. */
const WHOLE = 'all'

function single<Value>(read: () => Promise<Entry<Value>>): Topic<Value> {
  return {
    async *list(after) {
      if (after === undefined) yield await read()
    },
    get: async () => [await read()],
  }
}

/** A group's rules are one entry, so that a host never enforces half of a change. */
export const ruleTopic = defineTopic<GroupWithRules>({
  name: 'rules',
  kinds: [securityGroups.kind, rules.kind],
  async touched(ctx, changes) {
    const ofRules = changes.filter(({ kind }) => kind === rules.kind) as Change<Rule>[]
    await untilReadable(ctx, rules, ofRules, ['group'])
    const groupOf = (change: Change): string => (subjectOf(change) as Partial<Rule>).groupId ?? subjectOf(change).id
    return changes.map((change) => ({ key: groupOf(change), id: WHOLE }))
  },
  async open(ctx, _host, id) {
    if (!(await liveGroups.get(ctx, id))) return undefined
    return single(async () => {
      const group = (await liveGroups.get(ctx, id))?.data
      const found = group ? await rulesOf(ctx, group) : []
      const follows = [...new Set(found.flatMap((rule) => remoteOf(rule) ?? []))].map(memberTopic.of)
      return { id: WHOLE, value: group ? { group, rules: found } : null, follows }
    })
  },
})

/** The addresses that a remote stands for: an entry for each port of a security group, or one for an address group. */
export const memberTopic = defineTopic<readonly string[]>({
  name: 'members',
  kinds: [ports.kind, addressGroups.kind],
  async touched(ctx, changes) {
    const ofPorts = (changes.filter(({ kind }) => kind === ports.kind) as Change<Port>[]).filter(
      ({ before, after }) => !isDeepStrictEqual(membershipOf(before), membershipOf(after)),
    )
    await untilReadable(ctx, ports, ofPorts, ['group'])
    return [
      ...ofPorts.flatMap(statesOf).flatMap(({ id, securityGroups }) => securityGroups.map((key) => ({ key, id }))),
      ...changes.flatMap((change) => (change.kind === ports.kind ? [] : { key: subjectOf(change).id, id: WHOLE })),
    ]
  },
  async open(ctx, _host, id) {
    if (!(await liveGroups.get(ctx, id))) {
      if (!(await addressGroups.get(ctx, id))) return undefined
      return single(async () => ({ id: WHOLE, value: (await addressGroups.get(ctx, id))?.data.addresses ?? null }))
    }
    return {
      async *list(after) {
        for await (const { data } of ports.by(ctx, 'group', id, { after })) yield entryOf(data)
      },
      get: async (ids) =>
        (await ports.getMany(ctx, ids)).flatMap(({ data }) => (data.securityGroups.includes(id) ? entryOf(data) : [])),
    }
  },
})

function entryOf({ id, fixedIps, addressPairs }: Port): Entry<readonly string[]> {
  return { id, value: [...fixedIps, ...addressPairs].map(({ address }) => address) }
}

function membershipOf(port: Port | undefined): unknown {
  return port?.securityGroups.length ? [port.securityGroups, entryOf(port).value] : undefined
}
