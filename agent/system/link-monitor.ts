import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { childEnvironment } from './command.ts'

export interface LinkEvent {
  readonly device: string
  /** Differs when the device is made again, brought up or down, or given another MTU, MAC or bridge. Null if it is gone. */
  readonly state: string | null
}

/** Tells of each change to the host's links as it happens. It ends with `signal`, and throws if the monitor ends first. */
export async function monitorLinks(tell: (event: LinkEvent) => void, signal: AbortSignal): Promise<void> {
  const monitor = spawn('ip', ['-o', '-d', 'monitor', 'link'], {
    env: childEnvironment(),
    stdio: ['ignore', 'pipe', 'ignore'],
    signal,
  })
  createInterface({ input: monitor.stdout }).on('line', (line) => {
    const event = parseLinkEvent(line)
    if (event) tell(event)
  })
  try {
    const [code, killer] = await once(monitor, 'exit')
    throw new Error(`\`ip monitor link\` ended with ${killer ?? code}`)
  } catch (error) {
    if (!signal.aborted) throw error
  }
}

/** `ip monitor` has no JSON. A bridge's own notices about its ports have no `promiscuity`, and are skipped. */
export function parseLinkEvent(line: string): LinkEvent | undefined {
  const [, deleted, index, device, flags = ''] =
    /^(Deleted )?(\d+): ([^:@\s]+)\S*: <(.*?)>.* promiscuity /.exec(line) ?? []
  if (!device) return undefined
  const settings = line.match(/\b(mtu|master|link\/ether) \S+/g) ?? []
  return { device, state: deleted ? null : [index, flags.split(',').includes('UP'), ...settings].join(' ') }
}
