import { expect, test } from 'vitest'
import { addressHistory } from '../../../core/network/history/addresses.ts'
import { createPort, deletePort, updatePort } from '../../../core/network/ports/ports.ts'
import { getRow } from '../../../core/platform/store/read.ts'
import { transact } from '../../../core/platform/store/transaction.ts'
import { listTasks } from '../../../core/platform/tasks/queue.ts'
import { createWorker } from '../../../functions/events/worker.ts'
import { randomFaults } from '../../../local/engine/engine.ts'
import { plainNetwork } from '../../support/network.ts'
import { seededRandom } from '../../support/random.ts'
import { settle } from '../../support/worker.ts'
import { ADMIN, createWorld, member } from '../../support/world.ts'
import { feedOf, standInBus, takeRecords } from './fixtures.ts'

const BILL = { pk: 'bill', sk: 'bill' }
const ADDRESSES = Array.from({ length: 8 }, (_, n) => `10.0.0.${n + 2}`)

/** Counts each change once, as a billing system would, and fails when told to, before or after its write. */
function billing(fails) {
  const react = async (ctx, { id }) => {
    if (fails()) throw new Error('failed before')
    await transact(ctx, async (tx) => {
      if (await getRow(ctx, { pk: 'billed', sk: id })) return
      tx.create({ pk: 'billed', sk: id }, true)
      tx.count(BILL, { add: { changes: 1 } })
    })
    if (fails()) throw new Error('failed after')
  }
  return [{ reactions: [{ name: 'billing', kinds: ['port'], react }] }]
}

/** 26 changes of ports, which leave the subnet's pool full. */
async function busyWorld() {
  const world = await createWorld()
  const pools = [{ start: ADDRESSES[0], end: ADDRESSES[7] }]
  const { networkId } = await plainNetwork(world.admin, '10.0.0.0/24', { pools }, { shared: true })
  for (const [n, address] of [...ADDRESSES.slice(0, 3), ...ADDRESSES].entries()) {
    const ctx = world.as(n < 3 ? ADMIN : { ...ADMIN, projectId: `p${n % 2}` })
    const { id } = await createPort(ctx, { networkId, name: `port-${n}`, fixedIps: [{ address }] })
    world.advance(1000)
    await updatePort(ctx, id, { deviceId: `vm-${n}` })
    world.advance(1000)
    if (n < 3) await deletePort(ctx, id)
    if (n === 10) await updatePort(ctx, id, { description: 'last' })
  }
  return world
}

/** Leaves out what differs between two worlds by chance: ids and times. */
async function endState(world, bus, followed) {
  const distinct = (events) =>
    [...new Map(events.map((event) => [event.id, event])).values()]
      .map(({ type, revision, before, after }) => `${type} ${(after ?? before).name} ${revision}`)
      .sort()
  const histories = await Promise.all(ADDRESSES.map((address) => addressHistory(world.admin, address)))
  return {
    feed: distinct(followed),
    projectFeed: distinct((await feedOf(world, member('p1'))).events),
    bus: distinct(bus.events()),
    billed: (await getRow(world.admin, BILL))?.counts.changes,
    history: histories.map((all) => all.map(({ name, deviceId, from, until }) => [name, deviceId, !from, !until])),
    tasks: await listTasks(world.admin),
  }
}

test.each([1, 2])(
  'repeated, late, reordered and failing records end in the same state (seed %i)',
  async (seed) => {
    const [kind, kindBus] = [await busyWorld(), await standInBus()]
    await settle(kind, { domains: billing(() => false), bus: kindBus.consumer })
    const expected = await endState(kind, kindBus, (await feedOf(kind)).events)
    const count = (type) => expected.feed.filter((line) => line.startsWith(type)).length
    expect([expected.billed, count('port.'), count('subnet.threshold_crossed')]).toEqual([26, 26, 3])

    const random = seededRandom(seed)
    const [world, bus] = [await busyWorld(), await standInBus()]
    const options = { domains: billing(() => random.below(8) === 0), bus: bus.consumer }
    bus.refuses = () => random.below(5) === 0
    // Like DynamoDB's, each shard keeps the order of one item's records, and no other.
    const shards = [[], [], [], []]
    const shardOf = new Map()
    for (const record of await takeRecords(world)) {
      const item = JSON.stringify(record.dynamodb.Keys)
      if (!shardOf.has(item)) shardOf.set(item, shards[random.below(4)])
      if (record.dynamodb.NewImage?.kind) shardOf.get(item).push(record)
    }
    const faults = randomFaults({ seed, tornCommit: 0.3, conflict: 0.05, throttle: 0.05, lostAnswer: 0.05 })
    // A dead sandbox: the handler stops wherever it is, and Lambda sends the batch again, to another.
    const dying = (calls) => {
      const send = (command) =>
        calls-- > 0 ? world.runtime.table.client.send(command) : Promise.reject(new Error('dead'))
      return { ...world.instance(), table: { name: 'berth', client: { send } } }
    }
    const followed = []
    let after: string | undefined
    const follow = async () => {
      const page = await feedOf(world, ADMIN, { after })
      followed.push(...page.events)
      after = page.next
    }
    const drain = async (shard) => {
      while (shard.length > 0) {
        const batch = shard.splice(0, 1 + random.below(4))
        await createWorker(dying(random.below(10)), options)
          .handle(batch)
          .catch(() => {})
        do await createWorker(world.instance(), options).handle(batch)
        while (random.below(4) === 0)
      }
    }
    world.engine.faults = faults
    await Promise.all([...shards.slice(1).map(drain), follow().then(follow).then(follow)])
    await follow()
    world.advance(3600_000)
    await drain(shards[0])
    await settle(world, { ...options, retries: true })
    await follow()

    expect(followed.length).toBeGreaterThan(expected.feed.length)
    expect(await endState(world, bus, followed)).toEqual(expected)
  },
  60_000,
)
