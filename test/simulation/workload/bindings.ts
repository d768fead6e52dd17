import { reportPort } from '../../../core/hosts/port-status.ts'
import { activateBinding, createBinding, deleteBinding } from '../../../core/network/ports/bindings/bindings.ts'
import { getPort, updatePort } from '../../../core/network/ports/ports.ts'
import { HOSTS, type Move, on } from './site.ts'

/** What depends on the port's other bindings, which the checks of commits judge. */
const may = [
  'port_binding_not_found',
  'binding_exists',
  'binding_already_active',
  'binding_failed',
  'conflict',
  'host_not_connected',
  'host_cannot_reach_addresses',
  'over_quota',
  'addresses_exhausted',
  'invalid',
]

/** Mostly on a host where the port has a binding. */
function onBinding(weight: number, act: (ctx, portId: string, host: string, dice) => Promise<unknown>): Move {
  return on('port', weight, (port, site, dice) => {
    const bound = [port, ...port.inactiveBindings].flatMap(({ host }) => host || [])
    const host = dice.pick([...bound, ...bound, dice.pick(HOSTS)])
    const draws = { plugged: dice.chance(0.7) }
    return {
      ...{ host, may, about: { port: port.id, network: port.networkId } },
      async run(ctx) {
        await act(ctx, port.id, host, draws)
        site.learn('port', await getPort(ctx, port.id).catch(() => port))
      },
    }
  })
}

export const bindingMoves: Record<string, Move> = {
  giveToInstance: on('port', 3, ({ id, networkId }, site, dice) => {
    const change = { deviceOwner: 'compute:nova', adminStateUp: dice.chance(0.9) }
    return {
      about: { port: id, network: networkId },
      run: async (ctx) => site.learn('port', await updatePort(ctx, id, change)),
    }
  }),
  addBinding: on('port', 3, (port, site, dice) => {
    const host = dice.pick(HOSTS)
    return {
      ...{ host, may, about: { port: port.id, network: port.networkId } },
      async run(ctx) {
        await createBinding(ctx, port.id, { host })
        site.learn('port', await getPort(ctx, port.id).catch(() => port))
      },
    }
  }),
  activateBinding: onBinding(2, (ctx, id, host) => activateBinding(ctx, id, host)),
  deleteBinding: onBinding(1, (ctx, id, host) => deleteBinding(ctx, id, host)),
  reportPort: onBinding(4, (ctx, id, host, { plugged }) => reportPort(ctx, host, id, { plugged, downReason: null })),
}
