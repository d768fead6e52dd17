import { appendFileSync, renameSync, statSync } from 'node:fs'
import type { Log } from '../core/platform/context.ts'
import { createLog } from '../functions/log.ts'

/** With the one older file that is kept, the log takes at most twice this. */
const ROTATE_AT_BYTES = 32 * 1024 * 1024
const FLUSH_EVERY_MS = 200

export interface LogFile {
  readonly log: Log
  flush(): void
}

/** Logs to a file, or with `-` to standard output. What goes to a file and is an error also gets a line on the terminal. */
export function openLog(path: string, rotateAt = ROTATE_AT_BYTES): LogFile {
  if (path === '-') return { log: createLog(process.stdout), flush: () => {} }
  appendFileSync(path, '', { mode: 0o600 })
  let pending = ''

  function flush(): void {
    const lines = pending
    pending = ''
    try {
      const file = statSync(path, { throwIfNoEntry: false })
      if (file?.isFile() && file.size >= rotateAt) renameSync(path, `${path}.1`)
      appendFileSync(path, lines, { mode: 0o600 })
    } catch {
      // A full disk must not stop requests that only read.
      process.stderr.write(lines)
    }
  }

  const log = createLog({
    write(line) {
      if (pending === '') setTimeout(flush, FLUSH_EVERY_MS).unref()
      pending += line
    },
  })
  return {
    flush,
    log: {
      info: (fields, message) => log.info(fields, message),
      warn: (fields, message) => log.warn(fields, message),
      error(fields, message) {
        log.error(fields, message)
        flush()
        console.error(`berth: ${message}; see ${path}`)
      },
    },
  }
}
