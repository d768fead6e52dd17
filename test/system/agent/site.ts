import { once } from 'node:events'
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { connect, createServer, type Server } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFailed, onTestFinished, vi } from 'vitest'
import { marksOf } from '../../../agent/options.ts'
import { must, type Namespace, Namespaces, namespacesWith } from '../../support/namespaces.ts'
import { BERTH, createServer as createBerth } from '../../support/server.ts'

export type Site = Awaited<ReturnType<typeof createSite>>
export type Host = Awaited<ReturnType<Site['host']>>

export function eventually<T>(
  check: () => T | Promise<T>,
  timeout = 45_000 * Number(process.env.BERTH_TEST_SLOWDOWN ?? 1),
) {
  return vi.waitFor(check, { timeout, interval: 250 })
}

/** Does what dhclient's own script would to the interface, and nothing to the machine's files. */
const DHCLIENT_SCRIPT = `#!/bin/sh
case $reason in
  BOUND|REBOOT|RENEW|REBIND)
    ip address replace "$new_ip_address/$new_subnet_mask" dev "$interface"
    [ -z "$new_routers" ] || ip route replace default via "$new_routers" ;;
  BOUND6) ip address replace "$new_ip6_address/128" dev "$interface" nodad ;;
  *) [ -n "$new_dhcp6_name_servers" ] || exit 0 ;;
esac
env > "$RESULT.new" && mv "$RESULT.new" "$RESULT"
`

const DHCLIENT_CONF = `option classless code 121 = array of unsigned integer 8;
request subnet-mask, routers, host-name, domain-name, domain-name-servers, interface-mtu, classless, bootfile-name,
  dhcp6.name-servers;
initial-interval 1;
backoff-cutoff 2;
`

/**
 * A data centre in network namespaces, for the running test: a switch for each physical network, hosts with real agents,
 * and the real `berth serve`, which each host reaches on its own loopback by way of a Unix socket.
 */
export async function createSite(config?: string) {
  const folder = mkdtempSync(join(tmpdir(), 'berth-site-'))
  chmodSync(folder, 0o711)
  writeFileSync(join(folder, 'dhclient.sh'), DHCLIENT_SCRIPT, { mode: 0o755 })
  writeFileSync(join(folder, 'dhclient.conf'), DHCLIENT_CONF)
  const namespaces = new Namespaces()
  onTestFinished(async () => {
    await namespaces.close()
    const mounted = (await must('findmnt', ['--list', '--noheadings', '--output', 'TARGET'])).split('\n')
    for (const path of mounted.filter((each) => each.startsWith(`${folder}/`)).reverse())
      await must('umount', ['--lazy', path])
    rmSync(folder, { recursive: true, force: true })
  })
  const berth = await createBerth({ config: config?.replaceAll('SITE', namespaces.id) })
  const switches = await namespaces.add('switches')
  const wired = new Set<string>()
  let serial = 0

  async function cable(from: Namespace, device: string, network: string, mac?: string) {
    if (!wired.has(network)) await switches.ip(`link add name ${network} up type bridge mcast_snooping 0`)
    wired.add(network)
    await namespaces.plug(from, device, switches, network, { mac })
  }

  /** Makes a server of the test's process answer on a port of a namespace's loopback. */
  async function expose(server: Server, inside: Namespace, port: number) {
    const path = join(folder, `${++serial}.socket`)
    await once(server.listen(path).unref(), 'listening')
    onTestFinished(() => void server.close())
    inside.start(['socat', `TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr`, `UNIX-CONNECT:${path}`])
    await eventually(() => inside.must('socat', '/dev/null', `TCP:127.0.0.1:${port}`))
  }

  /** The host's name in Berth is `label-SITE`, so that no two tests' agents share one. */
  async function host(label: string, { networks = [] as string[], tunnelIp = '' } = {}) {
    const name = `${label}-${namespaces.id}`
    const { prefix } = marksOf(name)
    namespaces.adopt(prefix)
    const namespace = await namespaces.add(label)
    for (const network of networks) {
      await namespace.ip(`link add name br-${network} up type bridge`)
      await cable(namespace, `up-${network}`, network)
      await namespace.ip(`link set dev up-${network} master br-${network}`)
    }
    if (tunnelIp) {
      await cable(namespace, 'underlay', 'underlay')
      await namespace.ip(`address add ${tunnelIp}/24 dev underlay`)
    }
    const link = { up: true }
    const relay = createServer((socket) => {
      const onward = connect(Number(new URL(berth.url).port), '127.0.0.1')
      const cut = () => [socket, onward].map((end) => end.destroy())
      socket.on('data', () => link.up || cut())
      socket.on('error', cut).pipe(onward).on('error', cut).pipe(socket)
    })
    await expose(relay, namespace, 9696)
    const credential = await berth.client.identity.createHostCredential(name)
    const env = {
      OS_AUTH_URL: 'http://127.0.0.1:9696/identity/v3',
      OS_APPLICATION_CREDENTIAL_ID: credential.id,
      OS_APPLICATION_CREDENTIAL_SECRET: credential.secret,
    }
    const [stateDir, shareDir] = [join(folder, label, 'state'), join(folder, label, 'shares')]
    const command = [
      ...[process.execPath, BERTH, 'agent', '--host', name, '--state-dir', stateDir, '--share-dir', shareDir],
      ...['--interval', '0.5', '--bridge-mappings', networks.map((network) => `${network}:br-${network}`).join(',')],
      ...(tunnelIp ? ['--tunnel-ip', tunnelIp] : []),
    ]
    return {
      ...namespace,
      namespace,
      host: name,
      stateDir,
      shareDir,
      /** How its agent is started. */
      command,
      env,
      /** Set `up` to false, and the host cannot reach Berth. */
      link,
      /** The namespaces that its agent has made. */
      made: () => namespacesWith(prefix),
      agent: (...flags: string[]) => namespace.run([...command, ...flags], { env }),
      async startAgent(...flags: string[]) {
        const agent = namespace.start([...command, ...flags], env)
        onTestFailed(() => console.log(`The agent on ${label} said:\n${agent.output()}`))
        await eventually(() => berth.client.hosts.get(name))
        return agent
      },
    }
  }

  /** A machine with `eth0` on a physical network, or on a host's bridge as an instance is. */
  async function machine(on: string | { host: Namespace; bridge?: string; tap?: string }, mac?: string) {
    const namespace = await namespaces.add(`machine${++serial}`)
    if (typeof on === 'string') await cable(namespace, 'eth0', on, mac)
    else await namespaces.plug(namespace, 'eth0', on.host, on.bridge, { mac, end: on.tap })
    const leases = join(folder, `${serial}.leases`)
    return {
      ...namespace,
      /** Runs the real dhclient until it has an answer, and gives that answer's fields. */
      async dhcp(...flags: string[]): Promise<Record<string, string>> {
        const result = join(folder, `${++serial}.result`)
        const files = ['-sf', join(folder, 'dhclient.sh'), '-cf', join(folder, 'dhclient.conf')]
        const argv = [...files, '-lf', leases + flags.join(''), '--no-pid', '-e', `RESULT=${result}`]
        const client = namespace.start(['dhclient', '-d', ...flags, ...argv, 'eth0'])
        await eventually(() => {
          if (!existsSync(result)) throw new Error(`No answer from DHCP:\n${client.output()}`)
        }).finally(() => client.stop('SIGKILL'))
        const fields = readFileSync(result, 'utf8').matchAll(/^(?:new_)?(\w+)=(.*)$/gm)
        return Object.fromEntries([...fields].map(([, name, value]) => [name, value]))
      },
      addresses: async () =>
        [...(await namespace.ip('address show dev eth0')).matchAll(/inet6? ([^/]+)/g)].map((m) => m[1]),
    }
  }

  /** Routes between physical networks, on each of which it has the given addresses. */
  async function router(legs: Record<string, string[]>) {
    const namespace = await namespaces.add('router')
    await namespace.must('sysctl', '-qw', 'net.ipv4.ip_forward=1', 'net.ipv6.conf.all.forwarding=1')
    for (const [network, addresses] of Object.entries(legs)) {
      await cable(namespace, network, network)
      await namespace.ip(...addresses.map((address) => `address add ${address} dev ${network}`))
    }
    return namespace
  }

  const call = (method: string, path: string, body?: unknown, headers?: Record<string, string>) =>
    berth.client.connection.request(method, path, { body, headers })

  /** Creates a Neutron resource. */
  const create = async (kind: string, fields: object) =>
    (await call('POST', `/network/v2.0/${kind}s`, { [kind]: fields }))[kind]

  /** One network with a flat or VLAN segment and a subnet in each rack: 10.1.0.0/24 in rack1, and so on. */
  async function routedNetwork(racks: string[], fields: object = {}, vlan?: number) {
    const wiring = { 'provider:network_type': vlan ? 'vlan' : 'flat', 'provider:segmentation_id': vlan }
    const segments = racks.map((rack) => ({ ...wiring, 'provider:physical_network': rack }))
    const network = await create('network', { name: 'routed', segments, ...fields })
    const made = (await call('GET', `/network/v2.0/segments?network_id=${network.id}`)).segments
    const subnets = []
    for (const [n, rack] of racks.entries()) {
      const { id } = made.find((segment) => segment.physical_network === rack)
      const cidr = `10.${n + 1}.0.0/24`
      subnets.push(await create('subnet', { network_id: network.id, segment_id: id, ip_version: 4, cidr }))
    }
    return { network, subnets, segments: racks.map((rack) => made.find((each) => each.physical_network === rack)) }
  }

  return { folder, berth, call, create, routedNetwork, host, machine, router, expose }
}
