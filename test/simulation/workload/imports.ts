import { deleteNetwork } from '../../../core/network/networks.ts'
import { listPorts } from '../../../core/network/ports/lists.ts'
import { createPorts, deletePort } from '../../../core/network/ports/ports.ts'
import { importEntries } from '../../../core/operations/inventory/import.ts'
import { refusal } from '../../../core/platform/errors.ts'
import { collect } from '../../../core/platform/store/read.ts'
import { derivedId } from '../../../core/platform/store/resource.ts'
import { type Move, PROJECTS } from './site.ts'

// A sheet is imported, used, deleted, changed and imported again. Its ids follow from its names, so they come back.
// Each of these requests is several writes, which the checks of commits and of the end state judge one by one.

const [networkId, subnetId] = ['network', 'subnet'].map((kind) => derivedId('sheet', kind))
const owned = { name: '', description: '', tags: [], projectId: PROJECTS[0] }
const blank = { allocation: 'immediate', adminStateUp: true, deviceId: '', deviceOwner: '', host: '' }
const unbound = { boundSegmentId: null, vnicType: 'normal', profile: {}, dhcpOptions: [], addressPairs: [] }
const unfiltered = {
  portSecurity: null,
  securityGroups: [],
  dnsName: '',
  dnsDomain: '',
  vifType: 'ovs',
  plugged: false,
}

const GONE_OR_BUSY = ['network_not_found', 'network_in_use']

function sheet(block: number) {
  return [
    { kind: 'network', id: networkId, ...owned, firstSegment: { id: derivedId('sheet', 'segment') } },
    { kind: 'subnet', id: subnetId, networkId, ...owned, cidr: `10.2.${block}.0/28`, dhcp: false },
    {
      kind: 'port',
      id: derivedId('sheet', 'port'),
      networkId,
      ...owned,
      ...blank,
      ...unbound,
      ...unfiltered,
      addresses: [`10.2.${block}.5`],
    },
  ]
}

async function importSheet(ctx, block: number) {
  const outcomes = await importEntries(ctx, sheet(block))
  if (outcomes.some(({ outcome }) => outcome === 'unfinished')) throw refusal('overloaded', 'Unfinished.')
}

async function emptySheet(ctx) {
  for (const { id } of await collect(listPorts(ctx, { networkId: [networkId] }))) {
    await deletePort(ctx, id).catch((error) => error.code === 'port_not_found' || Promise.reject(error))
  }
}

export const importMoves: Record<string, Move> = {
  importSheet: {
    weight: 0.7,
    plan(_, dice) {
      const block = dice.below(3)
      return { run: (ctx) => importSheet(ctx, block) }
    },
  },
  replaceSheet: {
    weight: 0.7,
    plan(_, dice) {
      const block = dice.below(3)
      return {
        about: { network: networkId },
        async run(ctx) {
          await emptySheet(ctx)
          await deleteNetwork(ctx, networkId).catch(
            (error) => GONE_OR_BUSY.includes(error.code) || Promise.reject(error),
          )
          await importSheet(ctx, block)
        },
      }
    },
  },
  useSheet: {
    weight: 2,
    plan(site) {
      const name = site.name()
      return {
        about: { network: networkId },
        projectId: PROJECTS[0],
        creates: { kind: 'port', names: [name] },
        may: ['addresses_exhausted'],
        run: async (ctx) => void (await createPorts(ctx, [{ name, networkId, projectId: PROJECTS[0] }])),
      }
    },
  },
  emptySheet: { weight: 1, plan: () => ({ run: emptySheet }) },
  deleteSheet: {
    weight: 1.5,
    plan: () => ({
      about: { network: networkId },
      deletes: 'network',
      run: (ctx) => deleteNetwork(ctx, networkId),
    }),
  },
}
