import type { Link, Namespace, Port, Route, Sysctls } from '../blueprint.ts'
import { silent } from '../design/segments.ts'
import { macOf } from '../design/values.ts'
import type { Observed, SeenLink, SeenNamespace } from '../observed.ts'
import { digest, type Marks } from '../options.ts'
import { addAddress, adjustLink, clearLink, makeLink, matchesDesign, setSysctls, without } from './links.ts'
import { run, type Step } from './steps.ts'

export interface NamespacePlan {
  readonly steps: readonly Step[]
  /** Apart from the rest, so that a route that the kernel refuses need not keep a daemon from starting. */
  readonly routing: readonly Step[]
  /** Whether a daemon on this device, or on none in particular, loses the link or address that it uses. */
  readonly uproots: (device: string | undefined) => boolean
}

/** The end of a port's veth pair that stays on the host. */
export function hostEndName(unit: string, port: Port, marks: Marks): string {
  return `veb${digest([marks.prefix, unit, port.device])}`
}

export function planNamespace(unit: string, wanted: Namespace, observed: Observed, marks: Marks): NamespacePlan {
  const name = marks.prefix + unit
  const ip = ['ip', '-n', name]
  const found = observed.namespaces.get(unit)
  if (found instanceof Error) throw found
  const seen = found === 'dead' ? undefined : found
  const steps: Step[] = []
  if (found === 'dead') steps.push(run('ip', 'netns', 'delete', name))
  if (!seen) steps.push(run('ip', 'netns', 'add', name))
  // `lo` comes up last, which shows that the settings were made.
  if (!seen?.links.get('lo')?.up) {
    steps.push(...setSysctls(sysctlsOf(wanted), ['ip', 'netns', 'exec', name]))
    steps.push(run(...ip, 'link', 'set', 'dev', 'lo', 'up'))
  }
  steps.push(...planAddresses(ip, 'lo', wanted.loopback, seen?.links.get('lo')))

  const remade = new Set<string>()
  for (const port of wanted.ports) {
    const link = hostEnd(unit, port, observed, marks)
    const inner = matchesDesign(link, unit, observed) ? seen?.links.get(port.device) : undefined
    if (inner) steps.push(...adjustLink(link, observed))
    else {
      remade.add(port.device)
      steps.push(...clearLink(link.name, observed), ...makeLink(link, unit, marks))
    }
    // Addresses first: coming up then announces them, which tells the switches where a moved server now is.
    steps.push(...planAddresses(ip, port.device, port.addresses, inner))
    if (!inner?.up || inner.mtu !== port.mtu || inner.mac !== port.mac) {
      steps.push(run(...ip, 'link', 'set', 'dev', port.device, 'address', port.mac, 'mtu', String(port.mtu), 'up'))
    }
  }
  const kept = wanted.ports.map((port) => port.device).filter((device) => !remade.has(device))
  return {
    steps: [...dropRoutes(ip, wanted, seen, kept), ...steps],
    // The kernel drops routes along with the addresses and links that they rest on.
    routing: addRoutes(ip, wanted.routes, steps.length > 0 ? [] : (seen?.routes ?? [])),
    uproots: (device) => !seen || remade.has(device ?? ''),
  }
}

/**
 * A bridge takes on the lowest MAC and the smallest MTU among its ports. So that the operator's keeps its own, this end
 * has a high MAC and the bridge's MTU.
 */
function hostEnd(unit: string, port: Port, observed: Observed, marks: Marks): Link {
  const name = hostEndName(unit, port, marks)
  const peer = ['peer', 'name', port.device, 'netns', marks.prefix + unit]
  const bridge = observed.links.get(port.bridge)
  return {
    name,
    creation: ['address', macOf('fe', digest(name)), 'type', 'veth', ...peer],
    mtu: bridge && !bridge.own ? bridge.mtu : port.mtu,
    master: port.bridge,
    sysctls: silent(name),
  }
}

function sysctlsOf({ forwards }: Namespace): Sysctls {
  const each = (family: string, settings: Record<string, number>): [string, string][] =>
    ['all', 'default'].flatMap((scope) =>
      Object.entries(settings).map(([key, value]): [string, string] => [
        `net/${family}/conf/${scope}/${key}`,
        String(value),
      ]),
    )
  // A new namespace inherits some of these from the host, so each is stated.
  const forwarding = Number(forwards)
  return Object.fromEntries([
    ...each('ipv4', {
      forwarding,
      rp_filter: 0,
      arp_ignore: 1,
      arp_announce: 2,
      arp_notify: 1,
      promote_secondaries: 1,
    }),
    ...each('ipv6', { forwarding, disable_ipv6: 0, accept_ra: 0, accept_dad: 0, keep_addr_on_down: 1 }),
  ])
}

function planAddresses(ip: string[], device: string, wanted: readonly string[], seen: SeenLink | undefined): Step[] {
  const present = seen?.addresses ?? []
  return [
    ...without(present, wanted).map((address) => run(...ip, 'address', 'delete', address, 'dev', device)),
    ...without(wanted, present).map((address) => addAddress(ip, device, address)),
  ]
}

function dropRoutes(ip: string[], wanted: Namespace, seen: SeenNamespace | undefined, devices: string[]): Step[] {
  return (seen?.routes ?? [])
    .filter(({ device }) => devices.includes(device))
    .filter((route) => !wanted.routes.some(({ destination }) => destination === route.destination))
    .map(({ destination, device }) => run(...ip, 'route', 'delete', destination, 'dev', device))
}

function addRoutes(ip: string[], wanted: readonly Route[], present: readonly Route[]): Step[] {
  const words = ({ destination, via, device }: Route): string[] => [
    destination,
    ...(via ? ['via', via] : []),
    'dev',
    device,
  ]
  const have = new Set(present.map((route) => words(route).join(' ')))
  return wanted
    .filter((route) => !have.has(words(route).join(' ')))
    .map((route) =>
      run(...ip, 'route', 'replace', ...words(route), 'proto', 'static', ...(route.onlink ? ['onlink'] : [])),
    )
}
