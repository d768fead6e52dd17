import type { VNode } from 'preact'
import { type Count, count, percent, ratio } from '../format.ts'

/** Whether so many addresses cannot run out, as those of a /64. */
export function isBoundless(total: Count): boolean {
  return total > 2 ** 32
}

/** How full something is. An address that is held outside the pools counts towards the whole, as well as the part. */
export function Meter({ label, held: used, free }: { label?: string; held: Count; free: Count }): VNode {
  const total = BigInt(used) + BigInt(free)
  if (isBoundless(total)) {
    return (
      <div class="meter">
        <span>
          {label && <b>{label}</b>} {count(used)} used
        </span>
      </div>
    )
  }
  const share = ratio(used, total)
  const tone = share >= 0.95 ? 'bad' : share >= 0.8 ? 'warn' : 'accent'
  return (
    <div class="meter">
      <span class="figures">
        {label && <b>{label}</b>} {count(used)} <span class="faint">of {count(total)}</span>
      </span>
      <span class="share">{percent(used, total)}</span>
      <span class="bar" aria-hidden="true">
        {share > 0 && <span class={tone} style={{ width: `${share * 100}%` }} />}
      </span>
    </div>
  )
}
