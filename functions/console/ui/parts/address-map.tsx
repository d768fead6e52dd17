import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Subnet, SubnetMap } from '../../../../client/networks.ts'
import { BITS } from '../../../../core/ip/address.ts'
import { formatPrefix, prefix, prefixAround } from '../../../../core/ip/prefix.ts'
import { sizeOf } from '../../../../core/ip/range.ts'
import { useApi } from '../api.ts'
import { count, counted } from '../format.ts'
import { useLoad } from '../load.ts'
import { href } from '../location.ts'
import { AddressGrid, addressOf, type Cell, isSingle, Legend } from './address-grid.tsx'
import { Loaded } from './frame.tsx'
import { isSelfAddressed, obstacleTo, ReleaseButton, Reserve } from './holding.tsx'
import { isBoundless, Meter } from './meter.tsx'
import { Link, Text } from './text.tsx'

/** Each level of the map has 2^8 cells. */
const LEVEL_BITS = 8

/** The block of a length around the start of another. */
function around(cidr: string, length: number): string {
  const { family, first } = prefix(cidr)
  return formatPrefix(prefixAround({ family, value: first }, Math.min(length, BITS[family] - LEVEL_BITS)))
}

/** A block of the subnet in 256 cells. Choosing a cell zooms in, down to single addresses. */
export function AddressMap({ subnet, query }: { subnet: Subnet; query: URLSearchParams }): VNode {
  const cidr = query.get('cidr') ?? undefined
  const fit = cidr ? query.has('fit') : subnet.ip_version === 6
  const load = useLoad((api) => api.subnets.map(subnet.id, { cidr, fit }), [cidr, fit])
  const [chosenCidr, setChosenCidr] = useState<string>()
  function choose(cell: Cell): void {
    if (isSingle(cell)) setChosenCidr(cell.cidr)
    else location.hash = href('subnets', subnet.id, { cidr: around(cell.cidr, prefix(cell.cidr).length), fit: '' })
  }
  return (
    <Loaded from={load}>
      {(map) => {
        const chosen = map.cells.find((cell) => cell.cidr === chosenCidr)
        return (
          <div class="map card">
            <div>
              <Zoom subnet={subnet} map={map} />
              <AddressGrid cells={map.cells} gateway={subnet.gateway_ip} chosen={chosen} onChoose={choose} />
            </div>
            <div class="aside">
              {chosen && <Chosen key={chosen.cidr} subnet={subnet} cell={chosen} />}
              <Usage inventory={map.inventory} />
              <Legend single={map.cells.every(isSingle)} />
              {!map.complete && <p class="caution">This subnet has more ports than are drawn. The counts are exact.</p>}
            </div>
          </div>
        )
      }}
    </Loaded>
  )
}

function Zoom({ subnet, map }: { subnet: Subnet; map: SubnetMap }): VNode {
  const [whole, shown] = [prefix(subnet.cidr).length, prefix(map.cidr).length]
  const size = sizeOf(prefix(map.cidr)) / BigInt(map.cells.length)
  const to = (length: number): string => href('subnets', subnet.id, { cidr: around(map.cidr, length) })
  return (
    <p class="zoom">
      <b class="code">{map.cidr}</b>
      <span class="faint">{counted(size, 'address', 'addresses')} a cell</span>
      {shown > whole && <a href={to(Math.max(whole, shown - LEVEL_BITS))}>Zoom out</a>}
      {shown > whole + LEVEL_BITS && <a href={to(whole)}>Whole subnet</a>}
    </p>
  )
}

function Usage({ inventory: { total, held, free, resting } }: Pick<SubnetMap, 'inventory'>): VNode {
  const counts = isBoundless(total)
    ? { Held: held, Resting: resting }
    : { Held: held, Free: free, Resting: resting, Pools: total }
  return (
    <div>
      <Meter label="In use" held={held} free={free} />
      <dl class="counts">
        {Object.entries(counts).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{count(value)}</dd>
          </div>
        ))}
      </dl>
    </div>
  )
}

function Chosen({ subnet, cell }: { subnet: Subnet; cell: Cell }): VNode {
  const { mayWrite } = useApi()
  const address = addressOf(cell)
  const obstacle = obstacleTo(address, subnet)
  const state =
    cell.resting > 0 ? 'Released lately. It is handed out last, unless it is asked for.' : 'No port holds it.'
  // A refusal has the map read again, and must not take the dialog away with the button.
  const [wasFree] = useState(!cell.port)
  return (
    <section class="chosen" aria-label="Chosen address" aria-live="polite">
      <h3 class="code">{address}</h3>
      {cell.port ? <Holder key={cell.port.id} id={cell.port.id} address={address} /> : <p>{obstacle ?? state}</p>}
      {(wasFree || !cell.port) && mayWrite && !obstacle && !isSelfAddressed(subnet) && (
        <div class={cell.port ? 'taken' : undefined}>
          <Reserve subnet={subnet} address={address} />
        </div>
      )}
      <a href={href('search', '', { q: address, network: subnet.network_id })}>History</a>
    </section>
  )
}

function Holder({ id, address }: { id: string; address: string }): VNode {
  const load = useLoad((api) => api.ports.get(id), [id])
  return (
    <Loaded from={load}>
      {(port) => (
        <>
          <p class="lines">
            <Link section="ports" to={port} />
            <span class="code">{port.mac_address}</span>
            {port.device_owner && <Text>{port.device_owner}</Text>}
          </p>
          <ReleaseButton port={port} address={address} />
        </>
      )}
    </Loaded>
  )
}
