export interface Pace {
  /** From `--interval`. */
  readonly chosenMs: number | null
  /** The longest pause that Berth allows. */
  readonly heartbeatMs: number
  /** Someone waits for what this host does next: a machine for its lease, or a user for a share. */
  readonly prompt: boolean
  /** How many requests in a row have failed. */
  readonly failures: number
}

/** With the stream's delay and a reload, a lease is at its server within 5 s. */
const PROMPT_MS = 2500

/** The pause before the agent's next request. `chance` is from 0 to 1, and keeps hosts from falling into step. */
export function pauseMs({ chosenMs, heartbeatMs, prompt, failures }: Pace, chance = Math.random()): number {
  const usual = Math.min(heartbeatMs, chosenMs ?? (prompt ? PROMPT_MS : heartbeatMs))
  if (failures === 0) return usual * (1.02 + chance * 0.05)
  // Short enough that a host whose third request in a row gets through was never silent.
  const longest = Math.min(usual * 2 ** Math.min(failures, 3), heartbeatMs * 1.25)
  return longest * (0.6 + chance * 0.4)
}
