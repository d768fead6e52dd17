import ipaddr from 'ipaddr.js'
import type { Datagram, Files, Upkeep } from '../blueprint.ts'
import { canonical, inBlock, isV6 } from './values.ts'

// dnsmasq keeps its leases in memory, and a reload leaves them as they are. It withholds an address for the sake of its
// last holder, and refuses to renew a lease that another server gave. So the agent speaks to it as a relay would: it
// releases the leases of ports that are gone, and requests those of new ports. No message leaves the namespace, since
// the relay's address is the server's own.

interface Holder {
  readonly mac: string
  readonly v4: readonly string[]
  readonly v6: readonly string[]
}

interface Range {
  readonly cidr: string
  /** The server's address there. */
  readonly own: string
}

/** dnsmasq writes its whole lease file for each. What is left is sent on the next pass. */
const MOST_PER_PASS = 100

export function leaseUpkeep(holders: readonly Holder[], ranges: readonly Range[], duid: string): Upkeep {
  const ownFor = (address: string): string[] =>
    ranges.flatMap(({ cidr, own }) => (inBlock(address, cidr) ? own : [])).slice(0, 1)
  return {
    reads: ['leases', 'hosts'],
    plan(files) {
      const wanted = new Map(holders.flatMap(({ mac, v4, v6 }) => [...v4, ...v6].map((ip) => [canonical(ip), mac])))
      const leases = leasesIn(files)
      const stale = leases.filter(({ address, mac }) => wanted.get(address) !== mac || mac === undefined)
      // An address that has changed hands cannot wait.
      const released = [
        ...stale.filter(({ address }) => wanted.has(address)),
        ...stale.filter(({ address }) => !wanted.has(address)).slice(0, MOST_PER_PASS),
      ]
      const held = new Set(leases.map(({ address, mac }) => `${address} ${mac}`))
      const missing = [...wanted].filter(([address, mac]) => !isV6(address) && !held.has(`${address} ${mac}`))
      return {
        before: released.flatMap((lease) =>
          ownFor(lease.address).map((own) =>
            isV6(own) ? releaseV6(lease, own, duid) : messageV4(RELEASE, lease.mac ?? '', lease.address, own),
          ),
        ),
        after: missing
          .slice(0, MOST_PER_PASS)
          .flatMap(([address, mac]) => ownFor(address).map((own) => messageV4(REQUEST, mac, address, own))),
      }
    },
  }
}

interface Lease {
  readonly address: string
  /** A DHCPv6 lease names none, so this is the MAC for which dnsmasq was last told to keep the address. */
  readonly mac: string | undefined
  readonly iaid: number
  readonly client: string
}

function leasesIn({ leases = '', hosts = '' }: Files): Lease[] {
  const macs = new Map(
    hosts
      .split('\n')
      .flatMap((line) => [...line.matchAll(/\[(.+?)]/g)].map(([, ip = '']) => [canonical(ip), line.slice(0, 17)])),
  )
  // dnsmasq writes the file in place, so only whole lines count.
  const lines = leases.matchAll(/^\d+ (?:((?:[0-9a-f]{2}:){5}[0-9a-f]{2})|(\d+)) ([0-9a-f.:]+) \S+ (\S+)\n/gm)
  return [...lines].map(([, mac, iaid, ip = '', client = '']) => {
    const address = canonical(ip)
    return { address, mac: mac ?? macs.get(address), iaid: Number(iaid), client }
  })
}

const REQUEST = 3
const RELEASE = 7

function bytesOf(address: string): Buffer {
  return Buffer.from(ipaddr.parse(address).toByteArray())
}

function octets(text: string): Buffer {
  return Buffer.from(text.replaceAll(':', ''), 'hex')
}

/** RFC 2131: the fixed header, the magic cookie, and the options for type, server and requested address. */
function messageV4(type: number, mac: string, address: string, own: string): Datagram {
  const header = Buffer.alloc(236)
  header.set([1, 1, 6, 1])
  if (type === RELEASE) header.set(bytesOf(address), 12)
  header.set(bytesOf(own), 24)
  header.set(octets(mac), 28)
  const requested = type === REQUEST ? [50, 4, ...bytesOf(address)] : []
  const options = Buffer.from([99, 130, 83, 99, 53, 1, type, 54, 4, ...bytesOf(own), ...requested, 255])
  return { address: own, port: 67, hex: Buffer.concat([header, options]).toString('hex') }
}

/** RFC 8415: a Release of one address, inside a Relay-forward. */
function releaseV6({ address, iaid, client }: Lease, own: string, duid: string): Datagram {
  const option = (code: number, ...parts: Buffer[]): Buffer => {
    const data = Buffer.concat(parts)
    return Buffer.concat([Buffer.from([0, code, data.length >> 8, data.length & 255]), data])
  }
  const association = Buffer.alloc(12)
  association.writeUInt32BE(iaid)
  const held = option(3, association, option(5, bytesOf(address), Buffer.alloc(8)))
  const release = option(9, Buffer.from([8, 0, 0, 0]), option(1, octets(client)), option(2, octets(duid)), held)
  const relayed = Buffer.concat([Buffer.from([12, 0]), bytesOf(own), bytesOf(own), release])
  return { address: own, port: 547, hex: relayed.toString('hex') }
}
