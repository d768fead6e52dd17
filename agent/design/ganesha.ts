import { join } from 'node:path'
import ipaddr from 'ipaddr.js'
import type { StorageExport } from '../../client/shares.ts'
import type { Daemon } from '../blueprint.ts'
import { digest } from '../options.ts'
import { baseOf, blockOf, inBlock, prefixLength } from './values.ts'

export interface Export extends StorageExport {
  /** Clients' file handles hold it, so it never changes. */
  readonly id: number
  readonly folder: string
}

type Rule = StorageExport['clients'][number]

interface Listener {
  readonly folder: string
  readonly device?: string
  readonly address: string
  readonly port: string
}

/** An NFSv4 server on one address. Exports and access rules change without a restart. */
export function ganesha({ folder, device, address, port }: Listener, exports: readonly Export[]): Daemon {
  const name = `nfs-${digest([port, address], 8)}`
  const path = (suffix: string): string => join(folder, name + suffix)
  const configuration = `NFS_CORE_PARAM {
  Bind_addr = ${address};
  Protocols = 4;
  Enable_UDP = false;
  Enable_NLM = false;
  Enable_RQUOTA = false;
}
NFSV4 {
  Graceless = true;
  Only_Numeric_Owners = true;
  RecoveryRoot = ${quoted(path('.recovery'))};
  # Clients take servers of one name for one server, and these share no state.
  Server_Scope = "${name}";
  Server_Owner = "${name}";
}
NFS_KRB5 { Active_krb5 = false; KeytabPath = ${quoted(path('.no-keytab'))}; CCacheDir = ${quoted(folder)}; }
# The daemons on the server's other addresses write to the same folders, so nothing may be cached.
MDCACHE { Dir_Chunk = 0; }
${exports.map(exportBlock).join('')}`
  return {
    name,
    device,
    argv: ['ganesha.nfsd', '-F', '-f', path('.conf'), '-L', 'STDERR', '-p', path('.pid')],
    ready: 'NFS SERVER INITIALIZED',
    reload: { files: { [`${name}.conf`]: configuration }, done: 'Reread exports complete' },
    complaint: ':CONFIG :CRIT',
    secret: true,
    followsMounts: true,
    probe: { nfs: address },
  }
}

function exportBlock({ id, folder, path, root_squash, clients }: Export): string {
  const rules = clients
    .filter((rule) => isEnforceable(rule, clients))
    .map(({ cidr, level }) => {
      return `  CLIENT { Clients = ${clientsOf(cidr)}; Protocols = 4; Access_Type = ${level === 'rw' ? 'RW' : 'RO'}; }\n`
    })
  return `EXPORT {
  Export_Id = ${id};
  Path = ${quoted(folder)};
  Pseudo = ${quoted(path)};
  Protocols = 4;
  Transports = TCP;
  SecType = sys;
  Squash = ${root_squash ? 'Root_Squash' : 'None'};
  Attr_Expiration_Time = 0;
  Access_Type = None;
  FSAL { Name = VFS; }
${rules.join('')}}
`
}

/** ganesha's parser takes neither /0 nor a prefix length of three digits, so those blocks are written another way. */
function clientsOf(cidr: string): string {
  const block = blockOf(cidr)
  if (block === '0.0.0.0/0') return '0.0.0.0/1, 128.0.0.0/1'
  if (block === '::/0') return '::/1, 8000::/1'
  const [base, length] = ipaddr.parseCIDR(block)
  if (length < 100) return block
  const bytes = base.toByteArray()
  const member = (n: number): string => ipaddr.fromByteArray(bytes.with(15, (bytes[15] ?? 0) + n)).toString()
  return Array.from({ length: 2 ** (128 - length) }, (_, n) => member(n)).join(', ')
}

/**
 * A block from /100 to /119 cannot be written, and has too many addresses to list. Berth refuses such a rule.
 * If one comes anyway, it is left out, and so is any rule around it that would give its clients more than it does.
 */
function isEnforceable(rule: Rule, all: readonly Rule[]): boolean {
  const unspellable = ({ cidr }: Rule): boolean => prefixLength(cidr) >= 100 && prefixLength(cidr) < 120
  const widens = (inner: Rule): boolean =>
    inner.level === 'ro' &&
    rule.level === 'rw' &&
    prefixLength(rule.cidr) < 100 &&
    inBlock(baseOf(inner.cidr), rule.cidr)
  return !unspellable(rule) && !all.some((other) => unspellable(other) && widens(other))
}

function quoted(path: string): string {
  if (/["\\\p{Cc}]/u.test(path)) throw new Error(`${JSON.stringify(path)} cannot be a path in ganesha's configuration.`)
  return `"${path}"`
}
