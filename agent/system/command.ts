import { execFile } from 'node:child_process'
import { commandLine } from '../plan/steps.ts'

/** All that a child gets of the environment, which holds the agent's credential. */
export function childEnvironment(): NodeJS.ProcessEnv {
  const { PATH = '/usr/bin:/bin', NODE_EXTRA_CA_CERTS } = process.env
  return { PATH: `${PATH}:/usr/sbin:/sbin`, LC_ALL: 'C', NODE_EXTRA_CA_CERTS }
}

/** Runs a program to its end and answers what it printed. The error has code ENOENT if it is not installed. */
export function execute(argv: readonly string[], input = '', { timeoutMs = 60_000 } = {}): Promise<string> {
  const [program = '', ...args] = argv
  const options = { env: childEnvironment(), timeout: timeoutMs, killSignal: 'SIGKILL', maxBuffer: 2 ** 28 } as const
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout)
      const cause = error.code === 'ENOENT' ? `${program} is not installed` : stderr.trim() || error.message.trim()
      reject(Object.assign(new Error(`\`${commandLine(argv)}\` failed: ${cause.slice(0, 1000)}`), { code: error.code }))
    })
    // A program that ends without reading its input says why by its exit status.
    child.stdin?.on('error', () => {}).end(input)
  })
}
