import pMap from 'p-map'
import type { BerthClient } from '../../client/client.ts'
import type { OutsideProject } from '../../client/identity.ts'
import type { InventoryRecord, Kind } from '../../client/inventory.ts'
import { readPart, STRUCTURE } from '../export/export.ts'

/** A key that is unique to the record. */
export function identityOf(record: InventoryRecord): string {
  return `${record.kind} ${record.kind === 'host' ? record.name : record.id}`
}

/** What the deployment holds before an import. Of its ports, only those of the networks concerned are read. */
export class Existing {
  readonly records = new Map<string, InventoryRecord>()
  /** The project of whoever is importing. */
  readonly projectId: string
  /** Of an outside Keystone. They are no records, but rows may name them. */
  outsideProjects: readonly OutsideProject[] = []
  private readonly client: BerthClient
  private readonly lists = new Map<string, InventoryRecord[]>()
  private readonly withPorts = new Set<string>()

  static async read(client: BerthClient): Promise<Existing> {
    const existing = new Existing(client, (await client.identity.whoami()).project?.id ?? '')
    for (const part of STRUCTURE) existing.add(await readPart(client, part))
    existing.outsideProjects = await client.identity.outsideProjects()
    return existing
  }

  private constructor(client: BerthClient, projectId: string) {
    this.client = client
    this.projectId = projectId
  }

  async readPorts(networkIds: readonly string[]): Promise<void> {
    const unread = [...new Set(networkIds)].filter((id) => this.records.has(`network ${id}`) && !this.withPorts.has(id))
    for (const id of unread) this.withPorts.add(id)
    await pMap(unread, async (id) => this.add(await readPart(this.client, 'ports', id)), { concurrency: 4 })
  }

  of<K extends Kind>(kind: K): readonly InventoryRecord<K>[] {
    return (this.lists.get(kind) ?? []) as InventoryRecord<K>[]
  }

  on<K extends Kind>(networkId: string, kind: K): readonly InventoryRecord<K>[] {
    return (this.lists.get(`${kind} ${networkId}`) ?? []) as InventoryRecord<K>[]
  }

  private add(records: readonly InventoryRecord[]): void {
    for (const record of records) {
      this.records.set(identityOf(record), record)
      for (const key of [record.kind, ...('network_id' in record ? [`${record.kind} ${record.network_id}`] : [])]) {
        const list = this.lists.get(key) ?? []
        this.lists.set(key, list)
        list.push(record)
      }
    }
  }
}
