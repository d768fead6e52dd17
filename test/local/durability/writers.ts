import { expect } from 'vitest'
import { ApiError, BerthClient, ConnectionError } from '../../../client/client.ts'
import type { Random } from '../../../core/platform/context.ts'
import type { Server } from '../../support/server.ts'

interface Port {
  id: string
  name: string
  fixed_ips: { ip_address: string }[]
}

const PORTS = '/network/v2.0/ports'
/** More than one transaction holds, so it is staged. */
const BULK = 24
/** Past this many ports the writers mostly delete, which keeps every round as cheap as the first. */
const MAX_IDLE = 200

const stateOf = ({ name, fixed_ips }: Port) => `${name} ${fixed_ips.map((ip) => ip.ip_address)}`

/** Clients that write until a request fails, and remember what they were told. */
export class Writers {
  acknowledged = 0
  /** The failures that stopped them. */
  readonly failures: (ApiError | ConnectionError)[] = []
  /** What each port may be now. A request without an answer leaves two possibilities; `undefined` is "gone". */
  private readonly possible = new Map<string, (string | undefined)[]>()
  private readonly idle: Port[] = []
  private readonly unansweredBulks = new Set<string>()
  private readonly subnets = new Set<string>()
  private readonly random: Random
  private networkId = ''
  private serial = 0

  constructor(random: Random) {
    this.random = random
  }

  async prepare({ client: { connection } }: Server) {
    const post = (name: string, fields: object) =>
      connection.request<Record<string, Port>>('POST', `/network/v2.0/${name}s`, { body: { [name]: fields } })
    this.networkId = (await post('network', {})).network.id
    await post('subnet', { network_id: this.networkId, ip_version: 4, cidr: '10.0.0.0/20', enable_dhcp: false })
  }

  /** Ends when each of the clients has met a failure. */
  async run(server: Server, clients: number) {
    const credentials = { token: await server.client.connection.token() }
    const { connection } = new BerthClient({ url: server.url, credentials, retries: 0 })
    const send = (method: string, path: string, body?: object) =>
      connection.request<{ port: Port; ports: Port[]; network: Port; subnet: Port }>(method, path, { body })
    const client = async () => {
      try {
        for (;;) {
          await this.write(send)
          this.acknowledged++
        }
      } catch (error) {
        if (!(error instanceof ApiError || error instanceof ConnectionError)) throw error
        this.failures.push(error)
      }
    }
    await Promise.all(Array.from({ length: clients }, client))
  }

  private async write(send) {
    const name = `w${this.serial++}`
    const fields = { network_id: this.networkId, name }
    const dice = this.random.below(20)
    const old =
      (dice < 8 || this.idle.length > MAX_IDLE) && this.idle.splice(this.random.below(this.idle.length || 1), 1)[0]
    if (old && dice < 3) {
      this.possible.set(old.id, [stateOf(old), stateOf({ ...old, name })])
      this.keep((await send('PUT', `${PORTS}/${old.id}`, { port: { name } })).port)
    } else if (old) {
      this.possible.set(old.id, [stateOf(old), undefined])
      await send('DELETE', `${PORTS}/${old.id}`)
      this.possible.set(old.id, [undefined])
    } else if (dice === 19) {
      this.unansweredBulks.add(name)
      for (const port of (await send('POST', PORTS, { ports: Array(BULK).fill(fields) })).ports) this.keep(port)
      this.unansweredBulks.delete(name)
    } else if (dice === 18) {
      const { network } = await send('POST', '/network/v2.0/networks', { network: { name } })
      const subnet = { network_id: network.id, ip_version: 4, cidr: '192.0.2.0/24' }
      const { id } = (await send('POST', '/network/v2.0/subnets', { subnet })).subnet
      if (this.random.below(2) === 0) this.subnets.add(id)
      else await send('DELETE', `/network/v2.0/networks/${network.id}`)
    } else {
      this.keep((await send('POST', PORTS, { port: fields })).port)
    }
  }

  private keep(port: Port) {
    this.possible.set(port.id, [stateOf(port)])
    this.idle.push(port)
  }

  /** Every acknowledged write is there, each unanswered one is whole or absent, and `berth check` is clean. */
  async verify(server: Server) {
    const { connection } = server.client
    const ports = (await connection.request<{ ports: Port[] }>('GET', PORTS)).ports
    const stored = new Map(ports.map((port) => [port.id, stateOf(port)]))
    for (const [id, states] of this.possible) expect(states, `port ${id}`).toContain(stored.get(id))
    for (const name of this.unansweredBulks) {
      expect([0, BULK]).toContain(ports.filter((port) => port.name === name).length)
    }
    this.unansweredBulks.clear()
    const addresses = ports.flatMap((port) => port.fixed_ips.map((ip) => ip.ip_address))
    expect(new Set(addresses).size).toBe(addresses.length)
    const { subnets } = await connection.request<{ subnets: Port[] }>('GET', '/network/v2.0/subnets')
    expect(subnets.map(({ id }) => id)).toEqual(expect.arrayContaining([...this.subnets]))

    const { code, stdout, stderr } = await server.berth('check', '--pause')
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: expect.stringContaining('no faults') })
    this.idle.length = 0
    for (const port of ports) this.keep(port)
  }
}
