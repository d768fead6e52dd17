import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync } from 'node:fs'
import { type RunOptions, run } from './server.ts'

export type Namespace = Awaited<ReturnType<Namespaces['add']>>

/** Runs a program that must succeed, and answers what it printed. */
export async function must(program: string, args: string[], options?: RunOptions) {
  const { code, stdout, stderr } = await run(program, args, options)
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code}: ${stderr}${stdout}`)
  return stdout
}

export function namespacesWith(prefix: string) {
  return (existsSync('/run/netns') ? readdirSync('/run/netns') : []).filter((name) => name.startsWith(prefix))
}

export async function pidsIn(namespace: string) {
  return (await run('ip', ['netns', 'pids', namespace])).stdout.split('\n').filter(Boolean).map(Number)
}

/** Network namespaces of a test's own. None of them has a link to the machine's. */
export class Namespaces {
  readonly id = randomBytes(4).toString('hex')
  private readonly prefixes = [`test-${this.id}-`]
  private cables = 0

  async add(label: string) {
    const name = `test-${this.id}-${label}`
    await must('ip', ['netns', 'add', name])
    // Not `ip netns exec`, whose mount namespace would hide from the test the namespaces that an agent makes.
    const enter = [`--net=/run/netns/${name}`]
    const ip = (...lines: string[]) => must('ip', ['-n', name, '-batch', '-'], { input: `${lines.join('\n')}\n` })
    await ip('link set lo up')
    return {
      name,
      ip,
      run: (argv: string[], options?: RunOptions) => run('nsenter', [...enter, ...argv], options),
      must: (...argv: string[]) => must('nsenter', [...enter, ...argv]),
      /** The process ends with the test's, at the latest. */
      start(argv: string[], env: NodeJS.ProcessEnv = {}) {
        const child = spawn('setpriv', ['--pdeathsig', 'KILL', 'nsenter', ...enter, ...argv], {
          env: { PATH: process.env.PATH, ...env },
        })
        let output = ''
        for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))
        const ended = once(child, 'exit')
        return {
          output: () => output,
          async stop(signal: NodeJS.Signals = 'SIGTERM') {
            child.kill(signal)
            return (await ended)[0]
          },
        }
      },
      reaches: async (address: string, ...options: string[]) =>
        (await run('nsenter', [...enter, 'ping', '-c', '1', '-W', '1', ...options, address])).code === 0,
    }
  }

  /** A veth pair from `device` in one namespace to another, where it is named `end`. Without a bridge that end stays down. */
  async plug(
    from: Namespace,
    device: string,
    to: Namespace,
    bridge: string | undefined,
    options: { mac?: string; end?: string } = {},
  ) {
    const { mac, end = `cable${++this.cables}` } = options
    await from.ip(`link add name ${device} ${mac ? `address ${mac}` : ''} type veth peer name ${end} netns ${to.name}`)
    await from.must('sysctl', '-qw', `net.ipv6.conf.${device}.accept_dad=0`)
    if (bridge) await to.ip(`link set dev ${end} master ${bridge} up`)
    await from.ip(`link set dev ${device} up`)
  }

  /** Has {@link close} also remove the namespaces that a program under test makes with this prefix. */
  adopt(prefix: string) {
    this.prefixes.push(prefix)
  }

  /** Ends whatever runs in the namespaces and deletes them: the test's first, so that no agent makes more. */
  async close() {
    for (const prefix of this.prefixes) {
      for (const name of namespacesWith(prefix)) {
        for (const pid of await pidsIn(name)) await run('kill', ['-KILL', String(pid)])
        await run('ip', ['netns', 'delete', name])
      }
    }
  }
}
