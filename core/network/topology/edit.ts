import type { Collection } from '../../platform/store/collection.ts'
import type { Key, Row } from '../../platform/store/item.ts'
import { sumOf } from '../../platform/store/item.ts'
import { getRows, snapshotRows } from '../../platform/store/read.ts'
import type { Resource } from '../../platform/store/resource.ts'
import type { Transaction } from '../../platform/store/transaction.ts'
import { enqueue, type Task, type TaskType } from '../../platform/tasks/task.ts'
import { guardKey } from '../allocation/keys.ts'
import { differOnlyInLabels } from '../labels.ts'
import { type Network, networks, type Segment, type Subnet, type SubnetIndex, segments, subnets } from '../model.ts'
import {
  digestOf,
  firstEpoch,
  type Members,
  type Root,
  rootKey,
  rowsOf,
  type Topology,
  topologyCache,
  topologyOf,
} from './topology.ts'

const PORTS_LISTED_UNDER_LOCK = 1000

/** The segments or the subnets of a network, as a plan changes them. */
class MemberSet<T extends Resource, I extends string> {
  readonly rows: Map<string, Row<T>>
  private readonly tx: Transaction
  private readonly collection: Collection<T, I>

  constructor(tx: Transaction, collection: Collection<T, I>, rows: readonly Row<T>[]) {
    this.tx = tx
    this.collection = collection
    this.rows = new Map(rows.map((row) => [row.data.id, row]))
  }

  add(resource: T, taken: Parameters<Collection<T, I>['insert']>[2]): T {
    return this.keep(this.collection.insert(this.tx, resource, taken))
  }

  update(next: T): T {
    return this.keep(this.collection.update(this.tx, this.row(next.id), next))
  }

  reveal(id: string): void {
    this.keep(this.collection.reveal(this.tx, this.row(id)))
  }

  /** `erase` is for a member that was staged and never committed. */
  delete(id: string, how: 'remove' | 'erase' = 'remove'): void {
    this.collection[how](this.tx, this.row(id))
    this.rows.delete(id)
  }

  row(id: string): Row<T> {
    const row = this.rows.get(id)
    if (!row) throw new Error(`${this.collection.kind} ${id} is no member of this topology`)
    return row
  }

  private keep(row: Row<T>): T {
    this.rows.set(row.data.id, row)
    return row.data
  }
}

/** One transaction's change of a topology. Every write of a network, segment or subnet goes through one. */
export class TopologyEdit {
  readonly tx: Transaction
  readonly segments: MemberSet<Segment, 'network' | 'name' | 'fabric'>
  readonly subnets: MemberSet<Subnet, SubnetIndex>
  /** Tasks stored with the change, for the request to run once it has committed. */
  readonly followUps: { type: TaskType; lease: Row<Task> }[] = []
  /** No port of the network can be written meanwhile. */
  readonly locked: boolean
  private readonly root: Row<Root> | undefined
  private networkRow: Row<Network>
  private readonly before: Members
  private deleted = false
  private counted = false

  /** `root` is missing for a new network. */
  constructor(tx: Transaction, members: Members, root?: Row<Root>, locked = false) {
    this.tx = tx
    this.root = root
    this.locked = locked
    this.before = members
    this.networkRow = members.network
    this.segments = new MemberSet(tx, segments, members.segments)
    this.subnets = new MemberSet(tx, subnets, members.subnets)
  }

  get network(): Row<Network> {
    return this.networkRow
  }

  get members(): Members {
    const { segments, subnets } = this
    return { network: this.networkRow, segments: [...segments.rows.values()], subnets: [...subnets.rows.values()] }
  }

  /** All that is stored, as changed so far: also what is staged or retiring, which still takes up its addresses. */
  get stored(): Topology {
    return topologyOf(this.members)
  }

  updateNetwork(change: Partial<Network> = {}): void {
    // An update also unstages the network, so the bulk request's task will skip it.
    if (this.networkRow.bulkId) this.revealNetwork()
    this.networkRow = networks.update(this.tx, this.networkRow, { ...this.networkRow.data, ...change })
  }

  /** Unstages the network and its segments, once their bulk request has committed. */
  revealNetwork(): void {
    for (const row of this.members.segments) if (row.bulkId) this.segments.reveal(row.data.id)
    this.networkRow = networks.reveal(this.tx, this.networkRow)
  }

  /** The last step, when no member and no port is left. */
  deleteNetwork(how: 'remove' | 'erase'): void {
    networks[how](this.tx, this.networkRow)
    this.deleted = true
  }

  followUp(type: TaskType, subject: string): void {
    this.followUps.push({ type, lease: enqueue(this.tx, type, { subject, input: null, leased: true }) })
  }

  /** Reads counts that port writes maintain. In the attempt that commits, the lock keeps them from changing. */
  readCounts(keys: readonly Key[]): Promise<(Row | undefined)[]> {
    this.counted = true
    return (this.locked ? snapshotRows : getRows)(this.tx.ctx, keys)
  }

  /**
   * Whether this run of the plan should list the network's ports. Every port write waits while it is locked, so a large
   * network is listed only before that, and the plan must tolerate a port that was written in between.
   */
  async mayListPorts(): Promise<boolean> {
    return !this.locked || sumOf(await this.readCounts(this.guardKeys), 'ports') <= PORTS_LISTED_UNDER_LOCK
  }

  /** Whether the change is one of labels alone. A port may be written under the old ones, so it needs no lock. */
  get onlyRelabels(): boolean {
    if (!this.root || this.root.data.seal || this.deleted || this.counted || this.followUps.length > 0) return false
    const [before, after] = [rowsOf(this.before), rowsOf(this.members)]
    const changed = after.flatMap((row, n) => (row === before[n] ? [] : [[before[n], row] as const]))
    const relabelled = changed.every(([was, is]) => was?.bulkId === is.bulkId && differOnlyInLabels(was?.data, is.data))
    return before.length === after.length && changed.length > 0 && relabelled
  }

  get guardKeys(): Key[] {
    return (this.root?.data.slots ?? []).map((slot) => guardKey(this.networkRow.data.id, slot))
  }

  /** Lists the write of the root, on which the whole change is conditional. */
  finish(): void {
    const { tx, root, members } = this
    const { id } = members.network.data
    if (this.deleted && root) {
      tx.remove(root)
      for (const key of this.guardKeys) tx.discard(key)
      tx.onEnd(() => topologyCache(tx.ctx).delete(id))
      return
    }
    const step = this.onlyRelabels ? 0 : 1
    const epoch = root ? (root.data.seal?.epoch ?? root.data.epoch + step) : firstEpoch(tx.ctx)
    const next: Root = { epoch, digest: digestOf(members), slots: root?.data.slots ?? [] }
    // For a new network, the insert of the network already checks that the id is free, and gives the right error.
    const saved = root ? tx.replace(root, next) : tx.overwrite(rootKey(id), next)
    tx.onEnd(({ committed }) => committed && topologyCache(tx.ctx).set(id, { root: saved, members }))
  }
}
