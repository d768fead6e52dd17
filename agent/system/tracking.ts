import { readFile } from 'node:fs/promises'
import type { TrackingMode } from '../design/ports/tracking.ts'
import { ifMissing } from '../reason.ts'
import { execute } from './command.ts'

export const PROBE = 'table bridge berth_probe { chain probe { ct state new; }; }\n'

/**
 * Undefined if the kernel has no way. Checking a rule makes it load nf_conntrack_bridge, and leaves no table behind.
 * Once rules use that module it cannot be unloaded, whereas br_netfilter can be switched off at any time.
 */
export async function findTrackingMode(last: TrackingMode | undefined): Promise<TrackingMode | undefined> {
  if (last === 'bridge') return last
  const accepted = await execute(['nft', '--check', '-f', '-'], PROBE).then(
    () => true,
    () => false,
  )
  if (accepted) return 'bridge'
  const calls = await Promise.all(
    ['iptables', 'ip6tables'].map((name) =>
      readFile(`/proc/sys/net/bridge/bridge-nf-call-${name}`, 'utf8').catch(ifMissing('0')),
    ),
  )
  return calls.every((value) => value.trim() === '1') ? 'br_netfilter' : undefined
}
