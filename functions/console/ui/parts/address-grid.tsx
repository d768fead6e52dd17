import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { SubnetMap } from '../../../../client/networks.ts'
import { prefix } from '../../../../core/ip/prefix.ts'
import { sizeOf } from '../../../../core/ip/range.ts'
import { count, labelOf, ratio } from '../format.ts'

export type Cell = SubnetMap['cells'][number]

/** How far each key moves, in a grid with this many columns. */
function stepsIn(columns: number): Readonly<Record<string, number>> {
  return { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -256, End: 256 }
}

const STATES = {
  held: 'Held',
  dhcp: 'DHCP server',
  gateway: 'Gateway',
  resting: 'Resting',
  free: 'Free',
  outside: 'Outside the pools',
}

export function isSingle({ cidr }: Pick<Cell, 'cidr'>): boolean {
  return sizeOf(prefix(cidr)) === 1n
}

export function addressOf({ cidr }: Cell): string {
  return cidr.replace(/\/.*/, '')
}

function stateOf(cell: Cell, gateway: string | null): keyof typeof STATES {
  if (cell.held > 0) return cell.port?.device_owner === 'network:dhcp' ? 'dhcp' : 'held'
  if (isSingle(cell) && addressOf(cell) === gateway) return 'gateway'
  if (cell.resting > 0) return 'resting'
  return cell.pooled > 0 ? 'free' : 'outside'
}

function describe(cell: Cell, gateway: string | null): string {
  if (!isSingle(cell)) return `${cell.cidr}: ${count(cell.held)} of ${count(sizeOf(prefix(cell.cidr)))} held`
  const state = STATES[stateOf(cell, gateway)]
  return `${addressOf(cell)}: ${cell.port ? `${state}, ${labelOf(cell.port)}` : state}`
}

/** The end of an address, which tells it from the others in the grid. */
function tail(cell: Cell): string {
  const { first, family } = prefix(cell.cidr)
  return (first & 255n).toString(family === 4 ? 10 : 16)
}

interface Props {
  cells: readonly Cell[]
  gateway: string | null
  chosen?: Cell
  onChoose(cell: Cell): void
}

/** One tab stop, within which the arrow keys move. A block's shade says how full it is. */
export function AddressGrid({ cells, gateway, chosen, onChoose }: Props): VNode {
  const [focused, setFocused] = useState(0)
  const [pointed, setPointed] = useState<number>()
  const at = Math.min(focused, cells.length - 1)
  const single = cells.every(isSingle)
  const described = cells[pointed ?? -1]
  function move(event: KeyboardEvent): void {
    const buttons = [...((event.currentTarget as HTMLElement).parentElement?.querySelectorAll('button') ?? [])]
    const step = stepsIn(buttons.filter(({ offsetTop }) => offsetTop === buttons[0]?.offsetTop).length)[event.key]
    if (step === undefined || event.altKey || event.metaKey) return
    event.preventDefault()
    buttons[Math.max(0, Math.min(cells.length - 1, at + step))]?.focus()
  }
  return (
    <div>
      <fieldset class="grid" aria-label="Addresses" onMouseLeave={() => setPointed(undefined)}>
        {cells.map((cell, n) => (
          <button
            // By place, so that the focus stays in the grid when it zooms.
            key={n}
            type="button"
            class={`cell ${stateOf(cell, gateway)}`}
            style={{ '--fill': `${35 + 65 * ratio(cell.held, sizeOf(prefix(cell.cidr)))}%` }}
            tabIndex={n === at ? 0 : -1}
            aria-label={describe(cell, gateway)}
            aria-current={cell.cidr === chosen?.cidr}
            onClick={() => onChoose(cell)}
            onKeyDown={move}
            onMouseEnter={() => setPointed(n)}
            onFocus={() => {
              setFocused(n)
              setPointed(n)
            }}
          >
            {single && tail(cell)}
          </button>
        ))}
      </fieldset>
      <p class="pointed code" aria-hidden="true">
        <bdi>{described && describe(described, gateway)}</bdi>
      </p>
    </div>
  )
}

export function Legend({ single }: { single: boolean }): VNode {
  const states = Object.entries(STATES).filter(([state]) => single || !['dhcp', 'gateway'].includes(state))
  return (
    <ul class="legend" aria-label="Legend">
      {states.map(([state, label]) => (
        <li key={state}>
          <span class={`cell ${state}`} /> {state === 'held' && !single ? 'Held: stronger is fuller' : label}
        </li>
      ))}
    </ul>
  )
}
