import { join } from 'node:path'
import type { Runtime } from '../core/platform/context.ts'
import { ensureTable } from '../core/platform/store/table.ts'
import { systemClock } from '../core/platform/system.ts'
import { type Engine, openEngine } from './engine/engine.ts'
import type { Stream } from './stream/shards.ts'

export interface TableOptions {
  readonly data: string
  readonly table: string
  readonly dynamodbEndpoint?: string
  /** False leaves an outside table's stream to whatever else reads it. */
  readonly events?: boolean
}

export interface OpenTable {
  readonly table: Runtime['table']
  /** Missing when the table is elsewhere. */
  readonly engine?: Engine
  /** For a table elsewhere, if its stream is to be read and can be. */
  readonly stream?: Stream
  close(): Promise<void>
}

/** The table in the data folder, or at the endpoint. It is created if it is missing. */
export async function openTable({
  data,
  table: name,
  dynamodbEndpoint,
  events = true,
}: TableOptions): Promise<OpenTable> {
  if (!events && !dynamodbEndpoint) {
    throw new Error("--no-events needs --dynamodb-endpoint: nothing else can make the embedded table's events.")
  }
  // The SDK is pinned to a release that supports Node 20, so its notice about later ones is of no use to anyone.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true'
  const outside = dynamodbEndpoint ? (await import('./outside.ts')).connect(dynamodbEndpoint, name) : undefined
  const opened = outside ?? (await embedded(data, name))
  try {
    const streamArn = await ensureTable({ table: opened.table, clock: systemClock })
    return { ...opened, stream: events && streamArn ? await outside?.streamAt(streamArn) : undefined }
  } catch (cause) {
    await opened.close()
    const { message, code } = cause as NodeJS.ErrnoException
    throw new Error(`Cannot use table ${name} at ${dynamodbEndpoint ?? data}: ${message || code}`, { cause })
  }
}

async function embedded(data: string, name: string): Promise<OpenTable> {
  const engine = await openEngine({ path: join(data, 'table'), streamed: (item) => item?.kind !== undefined })
  return { table: { client: engine.directClient(), name }, engine, close: () => engine.close() }
}
