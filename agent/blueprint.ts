/** Kernel settings, by their path under /proc/sys. */
export type Sysctls = Readonly<Record<string, string>>

/** A device that the agent makes in the host's own namespace. */
export interface Link {
  readonly name: string
  /** The rest of `ip link add`. None of it can be changed later, so a link is made again when it differs. */
  readonly creation: readonly string[]
  readonly mtu: number
  readonly master?: string
  readonly sysctls: Sysctls
  /** For a tunnel, the hosts to which broadcasts are copied. Left out, they stay as they are. */
  readonly floodTo?: readonly string[]
}

export interface Attachment {
  readonly device: string
  readonly bridge: string
}

/** The hypervisor's device for a bound port. It is put on its bridge as soon as it exists. */
export interface Plug extends Attachment {
  readonly mtu: number
  /** The device's own, not the guest's. */
  readonly mac: string
}

/** Chains and sets in another unit's tables, without which a device must pass nothing. */
export interface Guard {
  readonly device: string
  readonly unit: string
  readonly parts: readonly string[]
}

export interface HostAddress {
  readonly device: string
  /** With its prefix length. */
  readonly address: string
}

/** A veth pair from a bridge into a namespace. */
export interface Port extends Attachment {
  readonly mac: string
  readonly mtu: number
  readonly addresses: readonly string[]
}

export interface Route {
  readonly destination: string
  readonly device: string
  readonly via?: string
  /** The next hop is on the link though outside its subnets. */
  readonly onlink?: boolean
}

export interface Namespace {
  readonly forwards: boolean
  readonly ports: readonly Port[]
  /** Addresses for `lo`, beyond its own. */
  readonly loopback: readonly string[]
  readonly routes: readonly Route[]
}

export interface Chain {
  readonly name: string
  /** For a base chain, as in `type filter hook forward priority 0`. */
  readonly hook?: string
  readonly rules: readonly string[]
}

/** A hash set of single addresses, each in its canonical form. */
export interface AddressSet {
  readonly name: string
  readonly type: 'ipv4_addr' | 'ipv6_addr'
  readonly elements: ReadonlySet<string>
}

/** An nftables table. The agent adds its own prefix to the name. */
export interface Table {
  readonly family: 'bridge' | 'inet'
  readonly name: string
  readonly chains: readonly Chain[]
  readonly sets?: readonly AddressSet[]
}

/** File names, in the unit's folder, with their contents. */
export type Files = Readonly<Record<string, string>>

/** A process that stays in the foreground. It runs in its unit's namespace, if that has one, and outlives the agent. */
export interface Daemon {
  readonly name: string
  readonly argv: readonly string[]
  /** Written before each start. A change restarts the daemon. */
  readonly files?: Files
  /** Also written before each start, but the daemon's own from then on. A change restarts nothing. */
  readonly initialFiles?: Files
  /** What it prints once it serves. */
  readonly ready?: string
  /** A change to these files sends SIGHUP, and waits for `done` to be printed. */
  readonly reload?: { readonly files: Files; readonly done?: string }
  /** Output which means that it did not take its files, though it runs. */
  readonly complaint?: string
  /** Only root may read its files. */
  readonly secret?: boolean
  /** It must see the host's mounts as they come and go. */
  readonly followsMounts?: boolean
  /** It restarts when this port of the namespace is made again. */
  readonly device?: string
  /** Keeps right what it holds in memory, while it runs. */
  readonly upkeep?: Upkeep
  /** How to tell that it serves, beyond its being alive. */
  readonly probe?: Probe
}

/** A UDP message to a daemon, from within its namespace. */
export interface Datagram {
  readonly address: string
  readonly port: number
  readonly hex: string
}

export interface Upkeep {
  /** Files in the unit's folder. */
  readonly reads: readonly string[]
  /** What to send the daemon, given those files as they are now: before any reload, and after it. */
  plan(files: Files): { readonly before: readonly Datagram[]; readonly after: readonly Datagram[] }
}

/** It must have a UDP socket on one of these ports and read from it, or answer NFS at this address. */
export type Probe = { readonly udp: readonly number[] } | { readonly nfs: string }

/** What succeeds or fails as one: a segment, a DHCP server, a share server, the firewall. */
export interface Unit {
  readonly name: string
  /** Units that must be in order first. They need none themselves. */
  readonly needs?: readonly string[]
  /** The operator's bridge, which must exist. */
  readonly uplink?: string
  readonly links?: readonly Link[]
  readonly sysctls?: Sysctls
  readonly addresses?: readonly HostAddress[]
  /** The hypervisor's devices, to be put back if they have lost their bridge. */
  readonly taps?: readonly Attachment[]
  readonly plug?: Plug
  /** While any of those parts has yet to change, this unit needs that one, and closes the device if it fails. */
  readonly guard?: Guard
  readonly tables?: readonly Table[]
  readonly namespace?: Namespace
  /** Made if missing, and never removed. */
  readonly folders?: readonly { readonly path: string; readonly mode: number }[]
  readonly daemons?: readonly Daemon[]
  /** What was left out of it, and why. */
  readonly warnings?: readonly string[]
}

/** All that should exist on the host, in the kernel's terms. */
export interface Blueprint {
  readonly units: readonly Unit[]
  /** Units that could not be designed, with the reason. Whatever exists of them is left alone. */
  readonly refused: ReadonlyMap<string, string>
  /** The hypervisor's devices that must be down, and on no bridge. Left out while the bound ports are not known. */
  readonly closed?: readonly string[]
  /** False while Berth has yet to answer for some part. Nothing is removed until then. */
  readonly complete: boolean
}

export const NOTHING: Blueprint = { units: [], refused: new Map(), closed: [], complete: true }
