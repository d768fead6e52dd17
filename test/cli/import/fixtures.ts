import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { exportRecords } from '../../../cli/export/export.ts'
import { type ReadOptions, readFiles } from '../../../cli/import/files/read.ts'
import { type ImportOptions, runImport } from '../../../cli/import/import.ts'
import type { InventoryRecord, Kind } from '../../../client/inventory.ts'
import { openApi } from '../../support/api.ts'
import { scratchFolder } from '../../support/server.ts'
import { ADMIN, createWorld } from '../../support/world.ts'

export type Files = Record<string, string | Buffer>

/** Writes the files into a folder of the running test, and answers their paths. */
export function saved(files: Files) {
  const folder = scratchFolder()
  return Object.entries(files).map(([name, content]) => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  })
}

/** A place without its folder. */
export const short = (text: string) => text.replace(/\/\S*\//g, '')

/** A deployment, and short ways to move things in and look at them. */
export async function createDeployment(seed = 1) {
  const world = await createWorld({ seed })
  const api = openApi(world)
  const client = await api.client()
  return {
    world,
    api,
    client,
    async import(files: Files, options?: ImportOptions & ReadOptions) {
      const report = await runImport(client, await readFiles(saved(files), options), options)
      return {
        ...report,
        faults: report.faults.map(({ where, cause }) => short(`${where}: ${cause}`)),
        created: Object.fromEntries(report.counts.filter((it) => it.new).map((it) => [it.kind, it.new])),
      }
    },
    async all<K extends Kind>(kind: K) {
      return (await exportRecords(client)).filter((record) => record.kind === kind) as InventoryRecord<K>[]
    },
    /** A line for each subnet and port: `NETWORK CIDR NAME @PROJECT via GATEWAY pools FIRST-LAST`. */
    async plan() {
      const records = await exportRecords(client)
      const nameOf = (id: string) => records.find((record) => record.id === id)?.name
      const lines = records.flatMap(({ kind, network_id, cidr, addresses, name, project_id, gateway, pools = [] }) => {
        if (kind !== 'subnet' && kind !== 'port') return []
        const project = project_id !== ADMIN.projectId && `@${nameOf(project_id)}`
        const ranges = pools.length > 0 && `pools ${pools.map(({ start, end }) => `${start}-${end}`).join(' ')}`
        const parts = [nameOf(network_id), cidr ?? addresses, name, project, gateway && `via ${gateway}`, ranges]
        return parts.filter(Boolean).join(' ')
      })
      return lines.sort()
    },
    async create(kind: string, fields: object) {
      const { status, body, text } = await api.admin.post(`/network/v2.0/${kind}s`, { [kind]: fields })
      if (status !== 201) throw new Error(text)
      return body[kind]
    },
  }
}
