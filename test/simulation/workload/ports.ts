import { reportHost } from '../../../core/hosts/reports.ts'
import { listPorts } from '../../../core/network/ports/lists.ts'
import { createPorts, deletePort, getPort, updatePort } from '../../../core/network/ports/ports.ts'
import { setQuotas } from '../../../core/platform/quota/quotas.ts'
import { collect } from '../../../core/platform/store/read.ts'
import type { Dice } from '../dice.ts'
import type { Asked } from '../history.ts'
import { deleting, HOSTS, type Move, on, PROJECTS, RACKS, type Request, type Site, seen } from './site.ts'

/** Few, so that requests collide. */
const someMac = (dice: Dice) => `02:00:00:00:00:0${dice.below(4)}`
const someAddress = ({ cidr }, dice: Dice) =>
  cidr.replace(/\d+\/\d+$/, (last) => `${Number.parseInt(last, 10) + 2 + dice.below(5)}`)
const someSubnet = (site: Site, dice: Dice, networkId?: string) =>
  dice.pick(
    site.all('subnet').filter((subnet) => subnet.family === 4 && subnet.networkId === (networkId ?? subnet.networkId)),
  )

function create(
  site: Site,
  dice: Dice,
  count: number,
  wish: Pick<Asked, 'address' | 'mac'> & { subnet? },
): Request | undefined {
  const { subnet, address, mac } = wish
  const networkId = subnet?.networkId ?? dice.pick(site.all('network')).id
  const host = dice.chance(subnet ? 0.2 : 0.7) ? dice.pick(HOSTS) : undefined
  const projectId = dice.pick(PROJECTS)
  const names = Array.from({ length: count }, () => site.name())
  const fixedIps = subnet && [{ subnetId: subnet.id, address }]
  // The MAC is the last port's, so that a bulk request may fail when all the rest has been staged.
  const inputs = names.map((name, n) => ({
    name,
    networkId,
    projectId,
    host,
    fixedIps,
    mac: n === count - 1 ? mac : undefined,
  }))
  return {
    ...{ projectId, host, address, mac },
    about: { network: networkId, subnet: subnet?.id },
    creates: { kind: 'port', names },
    run: async (ctx) => site.learn('port', ...(await createPorts(ctx, inputs))),
  }
}

function update(site: Site, port, change, asked: Asked = {}): Request {
  const description = site.name()
  return {
    ...asked,
    about: { port: port.id, network: port.networkId, ...asked.about },
    changes: 'port',
    run: async (ctx) => site.learn('port', await updatePort(ctx, port.id, { ...change, description }, asked.revision)),
  }
}

export const portMoves: Record<string, Move> = {
  createPort: {
    weight: 10,
    plan: (site, dice) => create(site, dice, 1, { mac: dice.chance(0.2) ? someMac(dice) : undefined }),
  },
  createPortOnSubnet: {
    weight: 8,
    plan(site, dice) {
      const subnet = someSubnet(site, dice)
      return (
        subnet && create(site, dice, 1, { subnet, address: dice.chance(0.5) ? someAddress(subnet, dice) : undefined })
      )
    },
  },
  createPorts: {
    weight: 1.2,
    plan: (site, dice) =>
      create(site, dice, dice.pick([2, 3, 10, 11]), { mac: dice.chance(0.3) ? someMac(dice) : undefined }),
  },
  deletePort: deleting('port', 18, deletePort),
  describePort: on('port', 4, (port, site, dice) =>
    update(site, port, {}, { revision: dice.chance(0.5) ? port.revision : undefined }),
  ),
  bindPort: on('port', 6, (port, site, dice) => {
    const host = dice.pick([...HOSTS, ''])
    return update(site, port, { host }, { host })
  }),
  movePort: on('port', 3, (port, site, dice) => {
    const subnet = someSubnet(site, dice, port.networkId)
    if (!subnet) return undefined
    const [host, address] = [dice.pick([...HOSTS, '', '']), dice.chance(0.5) ? someAddress(subnet, dice) : undefined]
    const asked = { host, address, about: { subnet: subnet.id } }
    return update(site, port, { host, fixedIps: [{ subnetId: subnet.id, address }] }, asked)
  }),
  changeMac: on('port', 1, (port, site, dice) => {
    const mac = someMac(dice)
    return update(site, port, { mac }, { mac, may: ['port_bound'] })
  }),
  getPort: on('port', 60, ({ id }) => ({
    about: { port: id },
    run: async (ctx) => [seen('port', await getPort(ctx, id))],
  })),
  listPorts: on('port', 10, ({ name, host, networkId, fixedIps: [fixedIp] }, site, dice) => {
    const filters = { name, host, networkId, subnetId: fixedIp?.subnetId, address: fixedIp?.address }
    const field = dice.pick(['name', 'name', 'address', 'address', ...Object.keys(filters)])
    if (!filters[field]) return undefined
    return {
      lists: { [field]: filters[field] },
      async run(ctx) {
        const ports = await collect(listPorts(ctx, { [field]: [filters[field]] }))
        // This is how clients come by the ports of requests that were never answered.
        site.learn(
          'port',
          ...ports.filter(({ projectId, deviceOwner }) => PROJECTS.includes(projectId) && !deviceOwner),
        )
        return ports.map((port) => seen('port', port))
      },
    }
  }),
  reportHost: {
    weight: 4,
    plan(_, dice) {
      const racks = RACKS.filter(() => dice.chance(0.5))
      const change = { bridgeMappings: Object.fromEntries(racks.map((rack) => [rack, 'br0'])), dhcp: dice.chance(0.7) }
      const [host, report] = [dice.pick(HOSTS), dice.chance(0.25) ? change : {}]
      return { run: async (ctx) => [seen('host', await reportHost(ctx, host, report))] }
    },
  },
  setQuotas: {
    weight: 0.3,
    plan(_, dice) {
      const [projectId, resource] = [dice.pick(PROJECTS), dice.pick(['port', 'ipv4_address', 'network', 'subnet'])]
      const limit = dice.pick(['network', 'subnet'].includes(resource) ? [1, 2, -1] : [3, 8, 15, 30, -1])
      return { run: async (ctx) => void (await setQuotas(ctx, projectId, { [resource]: limit })) }
    },
  },
  readFeed: {
    weight: 1,
    plan: (site, dice) => ({ run: async (ctx) => void (await site.follow(ctx, 1 + dice.below(100))) }),
  },
}
