import type { Daemon, Datagram } from '../blueprint.ts'
import type { DaemonRecord, ProcessId } from '../observed.ts'

/** Where a daemon's log and record are: this path, with a suffix. */
type Stem = string

/** How to tell from a daemon's output that it has done as asked. */
export interface Expectation extends Pick<Daemon, 'complaint'> {
  readonly text?: string
}

export type Digests = Pick<DaemonRecord, 'started' | 'loaded'>

/** Commands are argument vectors. No step goes through a shell. */
export type Step =
  | { readonly do: 'run'; readonly argv: readonly string[]; readonly input?: string }
  | { readonly do: 'write'; readonly path: string; readonly content: string; readonly mode: number }
  | { readonly do: 'mkdir'; readonly path: string; readonly mode: number }
  | { readonly do: 'remove' | 'rotate'; readonly path: string }
  | {
      readonly do: 'send'
      readonly stem: Stem
      readonly within: readonly string[]
      readonly datagrams: readonly Datagram[]
    }
  | { readonly do: 'stop'; readonly stem: Stem; readonly process: ProcessId }
  | {
      readonly do: 'start'
      readonly stem: Stem
      readonly argv: readonly string[]
      readonly expect: Expectation
      readonly digests: Digests
    }
  | {
      readonly do: 'reload'
      readonly stem: Stem
      readonly process: ProcessId
      readonly expect: Expectation
      readonly digests: Digests
    }

/** The steps for one unit, which end at the first that fails. */
export interface Job {
  readonly unit: string
  readonly needs: readonly string[]
  readonly steps: readonly Step[]
  /** Why nothing can be done for it. */
  readonly refusal?: string
  /** Run if the job fails, or cannot begin. */
  readonly onFailure?: Step
}

/** Each wave begins when the one before has ended. The jobs of a wave are independent. */
export type Plan = readonly (readonly Job[])[]

export function run(...argv: string[]): Step {
  return { do: 'run', argv }
}

/** A step as `--dry-run` shows it. Files' contents are left out: one holds a secret. */
export function describeStep(step: Step): string {
  switch (step.do) {
    case 'run':
      return commandLine(step.argv) + (step.input ? ` <<'END'\n${step.input}END` : '')
    case 'start':
      return `start ${commandLine(step.argv)}`
    case 'stop':
    case 'reload':
      return `${step.do} ${step.stem} (pid ${step.process.pid})`
    case 'send':
      return `send ${step.stem} ${step.datagrams.length} messages`
    case 'write':
      return `write ${step.path} (${Buffer.byteLength(step.content)} bytes)`
    default:
      return `${step.do} ${step.path}`
  }
}

export function commandLine(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ')
}
