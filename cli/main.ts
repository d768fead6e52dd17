#!/usr/bin/env node
import { report, run } from './program.ts'

// A reader that has seen enough, such as `head`, closes the pipe.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
  process.exit()
})

// What fails outside a command's own flow, such as a write to a full disk, is reported in the same way.
process.on('uncaughtException', (error) => {
  report(error)
  process.exit()
})

await run(process.argv.slice(2))
