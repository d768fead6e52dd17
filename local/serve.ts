import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { DOMAINS } from '../core/domains.ts'
import { noteStart } from '../core/hosts/heartbeats.ts'
import { markSoleProcess } from '../core/operations/backup/pause.ts'
import { applyConfigFile } from '../core/platform/config/apply.ts'
import { createContext, type Runtime, SYSTEM } from '../core/platform/context.ts'
import { readMode } from '../core/platform/store/mode.ts'
import { systemClock, systemRandom } from '../core/platform/system.ts'
import { createApp } from '../functions/app.ts'
import { OpenStack } from '../openstack/cloud.ts'
import { provideAdmin, tokenKeyIn } from './data-folder.ts'
import { requireFolderFormat } from './data-format.ts'
import { type ListenOptions, listen } from './listener.ts'
import { openLog } from './log-file.ts'
import { loadPlugin } from './plugins.ts'
import { requestMetrics } from './request-metrics.ts'
import { openTable, type TableOptions } from './table.ts'
import { startWorker } from './worker.ts'

export interface ServeOptions extends ListenOptions, TableOptions {
  /** The text of a configuration file. */
  readonly configText?: string
  readonly publicUrl?: string
  readonly plugins?: readonly string[]
  readonly log?: string
  readonly tokenKey?: string
  readonly adminPassword?: string
  readonly resetAdmin?: boolean
}

export interface RunningServer {
  readonly url: string
  readonly logPath: string
  /** Events were wanted, but the table has no stream that can be read. */
  readonly eventless: boolean
  /** Finishes the requests and the work under way, and frees the port and the data folder. */
  stop(): Promise<void>
}

/** All of Berth in this process. If any step of the start fails, those before it are undone. */
export async function serve(options: ServeOptions): Promise<RunningServer> {
  const closers: (() => unknown)[] = []
  const stop = async (): Promise<void> => {
    for (const close of closers.splice(0).reverse()) await close()
  }
  try {
    const { data, publicUrl, configText, log: logPath = join(data, 'berth.log') } = options
    const modules = await Promise.all((options.plugins ?? []).map(loadPlugin))
    makeFolder(data)
    requireFolderFormat(data)
    const { log, flush } = openLog(logPath)
    closers.push(flush)
    const { table, engine, stream, close } = await openTable(options)
    closers.push(close)

    const runtime: Runtime = {
      table,
      clock: systemClock,
      random: systemRandom,
      log,
      modules,
      domains: DOMAINS,
      openstack: new OpenStack(),
    }
    // A table of a newer format is refused here.
    const restoring = (await readMode(createContext(runtime, SYSTEM)))?.restoring
    const app = createApp(runtime, {
      tokenKey: options.tokenKey || tokenKeyIn(data),
      publicUrl,
      requestMetrics: requestMetrics(),
    })
    // The port is taken first, so that a start that cannot have it changes nothing. Early requests are told to wait.
    let ready = false
    const listener = await listen((request, env) => (ready ? app.fetch(request, env as object) : starting()), options)
    closers.push(listener.close)

    const url = publicUrl ?? listener.url
    if (engine) await markSoleProcess(createContext(runtime, SYSTEM))
    if (restoring) log.warn({}, 'a restore is unfinished: run it again; until then no configuration is applied')
    else if (configText !== undefined) await applyConfigFile(createContext(runtime, SYSTEM), configText)
    await provideAdmin(createContext(runtime, SYSTEM), { ...options, url })
    await noteStart(createContext(runtime, SYSTEM))
    const worker = startWorker(runtime, engine, { stream })
    const eventless = !engine && !stream && options.events !== false
    if (eventless) log.warn({}, 'the table has no stream that can be read: no events are made')
    closers.splice(-1, 0, () => worker.stop())
    ready = true
    return { url: listener.url, logPath, eventless, stop }
  } catch (error) {
    await stop()
    throw error
  }
}

function starting(): Response {
  return Response.json({ detail: 'Berth is starting.' }, { status: 503, headers: { 'Retry-After': '1' } })
}

function makeFolder(data: string): void {
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 })
  } catch (cause) {
    throw new Error(`Cannot use ${data} as the data folder (${(cause as Error).message}). Choose another with --data.`)
  }
}
