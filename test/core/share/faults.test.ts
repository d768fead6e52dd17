import { once } from 'node:events'
import { describe, expect, test } from 'vitest'
import { networks, subnets } from '../../../core/network/model.ts'
import { type Context, createContext, type Runtime } from '../../../core/platform/context.ts'
import { flat } from '../../../core/share/backends/helpers/flat/flat.ts'
import type { HelperPlugin, NetworkHelper } from '../../../core/share/backends/helpers/helper.ts'
import { dataOf } from '../../../core/share/members.ts'
import { shares } from '../../../core/share/model.ts'
import { deleteShareNetwork } from '../../../core/share/networks/networks.ts'
import { addShareSubnet, deleteShareSubnet } from '../../../core/share/networks/subnets.ts'
import { allowAccess } from '../../../core/share/shares/rules/rules.ts'
import { createShare, deleteShare } from '../../../core/share/shares/shares.ts'
import { getDefaultShareType } from '../../../core/share/types/types.ts'
import { randomFaults } from '../../../local/engine/engine.ts'
import { addSubnet, plainNetwork } from '../../support/network.ts'
import {
  type Config,
  createServicePools,
  createSite,
  FRONT,
  flatBackend,
  idsOf,
  managedBackend,
  PROJECT,
  SERVICE,
  type Site,
} from '../../support/shares.ts'
import { settle } from '../../support/worker.ts'
import { member } from '../../support/world.ts'

type Fault = 'crash' | 'error'

/** An instance whose write number `step` fails. After a crash it never reaches the table again. */
function failingAt(runtime: Runtime, step: number, fault: Fault) {
  let writes = 0
  const send = (command: object) => {
    const writing = command.constructor.name === 'TransactWriteItemsCommand'
    if (writing) writes++
    const failing = fault === 'crash' ? writes >= step : writing && writes === step
    return failing ? Promise.reject(new Error('injected')) : runtime.table.client.send(command as never)
  }
  const table = { ...runtime.table, client: { send } as never }
  return { ctx: createContext({ ...runtime, table }, member(PROJECT)), reached: () => writes >= step }
}

/**
 * Fails a request at its second write, then at its third, and so on until it has no more, and each time lets the worker
 * finish. The first write is the one that accepts the request.
 */
async function atEachStep<T>(
  site: Site,
  fault: Fault,
  prepare: () => Promise<T>,
  act: (ctx: Context, scene: T) => Promise<unknown>,
  verify: (scene: T) => Promise<void>,
) {
  await getDefaultShareType(site.world.admin)
  for (let step = 2; ; step++) {
    const scene = await prepare()
    const { ctx, reached } = failingAt(site.world.instance(), step, fault)
    await act(ctx, scene)
    await settle(site.world, { retries: true })
    await site.expectSettled()
    await verify(scene)
    if (!reached()) return expect(step).toBeGreaterThan(4)
  }
}

/** Deletes every share, subnet and server of a share network, after which no port may be left. */
async function clear(site: Site, network: { id: string }) {
  for (const { id } of await dataOf(shares.all(site.world.admin))) await deleteShare(site.as(), id)
  for (const { id } of (await site.networkNow(network)).subnets) await deleteShareSubnet(site.as(), network.id, id)
  await deleteShareNetwork(site.as(), network.id)
  expect([await site.servers(), await site.ports()]).toEqual([[], []])
}

const newShare = (ctx: Context, { id }: { id: string }) =>
  createShare(ctx, { protocol: 'NFS', size: 1, shareNetworkId: id })
const onlyShare = async (site: Site) => (await dataOf(shares.all(site.world.admin)))[0]

describe.each<Fault>(['crash', 'error'])('an injected %s at each step', (fault) => {
  // Five addresses take two transactions.
  const flatSite = (options: Config[string]) => createSite({ alpha: flatBackend({ allocations: 5, ...options }) })

  test.each([
    ['a set-up', {}, 'available', 5],
    ['a set-up that fails', { fail_setup: true }, 'error', 0],
  ])('of %s', async (_, options, status, addresses) => {
    const site = await flatSite(options)
    await atEachStep(site, fault, site.network, newShare, async (network) => {
      expect((await onlyShare(site))?.status).toBe(status)
      expect(await site.ports()).toHaveLength(addresses)
      await clear(site, network)
    })
  })

  test.each([
    ['an update', {}, { subnets: 2, status: 'active', exports: 2, rules: 'active' }],
    ['an update that fails', { fail_update: true }, { subnets: 2, status: 'error', exports: 1, rules: 'error' }],
    [
      'an update that is refused',
      { refuse_check: true },
      { subnets: 1, status: 'active', exports: 1, rules: 'active' },
    ],
  ])('of %s', async (_, options, expected) => {
    const site = await flatSite({ allocations: 1, ...options })
    const prepare = async () => {
      const network = await site.network()
      const share = await site.share(network)
      await allowAccess(site.as(), { shareId: share.id }, { type: 'ip', to: '10.0.0.1' })
      return { network, share }
    }
    await atEachStep(
      site,
      fault,
      prepare,
      (ctx, { network }) => addShareSubnet(ctx, network.id, {}),
      async ({ network, share }) => {
        const now = await site.shareNow(share)
        expect({
          subnets: (await site.networkNow(network)).subnets.length,
          status: (await site.serverOf(share)).status,
          exports: now.exportLocations.length,
          rules: now.accessRulesStatus,
        }).toEqual(expected)
        await clear(site, network)
      },
    )
  })

  test("of a server's deletion", async () => {
    const site = await flatSite({})
    const prepare = async () => {
      const network = await site.network()
      await deleteShare(site.as(), (await site.share(network)).id)
      return network
    }
    await atEachStep(
      site,
      fault,
      prepare,
      (ctx, { id }) => deleteShareNetwork(ctx, id),
      async () => {
        expect([await site.servers(), await site.ports()]).toEqual([[], []])
      },
    )
  })
})

describe('a crash at each step of a service network', () => {
  async function serviceSite() {
    const site = await createSite({ alpha: managedBackend(), front: SERVICE })
    await createServicePools(site.world.admin)
    const { subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
    const routes = async () => (await subnets.require(site.world.admin, subnet.id)).data.hostRoutes
    const expectGone = async () => {
      expect([await site.ports(), await routes()]).toEqual([[], []])
      expect(await dataOf(networks.all(site.world.admin))).toMatchObject([{ id: subnet.networkId }])
    }
    return { site, routes, expectGone, network: () => site.network(idsOf(subnet)) }
  }

  test('being made', async () => {
    const { site, routes, expectGone, network } = await serviceSite()
    await atEachStep(site, 'crash', network, newShare, async (made) => {
      expect((await onlyShare(site))?.status).toBe('available')
      expect([(await site.ports()).length, (await routes()).length]).toEqual([3, 1])
      await clear(site, made)
      await expectGone()
    })
  }, 120_000)

  test('being removed', async () => {
    const { site, expectGone, network } = await serviceSite()
    const prepare = async () => {
      const made = await network()
      await deleteShare(site.as(), (await site.share(made)).id)
      return made
    }
    await atEachStep(site, 'crash', prepare, (ctx, { id }) => deleteShareNetwork(ctx, id), expectGone)
  }, 120_000)
})

describe('a helper that', () => {
  /** The flat helper, with something done before each answer. */
  async function siteWhere(before: (call: number) => unknown) {
    let calls = 0
    const open: HelperPlugin['open'] = (options, section) => {
      const helper = flat.open(options, section)
      const locate: NetworkHelper['locate'] = async (ctx, request) => {
        await before(++calls)
        return helper.locate(ctx, request)
      }
      return { ...helper, locate }
    }
    const plugin = { plugin: 'network-helper', name: 'flaky', open }
    return createSite({ alpha: flatBackend(), front: { ...FRONT, plugin: 'flaky' } }, [plugin])
  }

  test('keeps throwing is given up on, and its error is not shown to the project', async () => {
    const site = await siteWhere((call) => call > 1 && Promise.reject(new Error('internal detail')))
    const network = await site.network()
    await site.share(network)
    await site.addSubnet(network)
    const share = await site.share(await site.network())
    await settle(site.world, { retries: true })
    expect([(await site.shareNow(share)).status, (await site.networkNow(network)).subnets.length]).toEqual(['error', 1])
    for (const resource of [share, network])
      expect((await site.messages(resource))[0]?.text).toMatch(/Berth gave up[^.]*\. An admin/)
    await site.expectSettled()
  })

  test('stalls beyond its lease can allocate nothing when it wakes', async () => {
    const [stalled, woken] = [new AbortController(), new AbortController()]
    const site = await siteWhere((call) => {
      stalled.abort()
      return call === 1 && once(woken.signal, 'abort')
    })
    const network = await site.network()
    const request = newShare(site.as(), network)
    await once(stalled.signal, 'abort')
    await settle(site.world, { retries: true })
    expect((await onlyShare(site))?.status).toBe('available')
    await clear(site, network)
    woken.abort()
    await request
    expect([await site.servers(), await site.ports()]).toEqual([[], []])
  })
})

test("concurrent first shares make one server, through DynamoDB's conflicts, throttling and torn commits", async () => {
  const site = await createSite({ alpha: managedBackend(), beta: managedBackend(), front: { plugin: 'neutron' } })
  const { networkId, subnet } = await plainNetwork(site.as(), '10.1.0.0/24')
  const second = await addSubnet(site.as(), networkId, 'fd00:1::/64')
  const network = await site.network(idsOf(subnet))
  site.world.engine.faults = randomFaults({
    seed: 7,
    conflict: 0.05,
    throttle: 0.02,
    lostAnswer: 0.03,
    tornCommit: 0.5,
    serverError: 0.02,
  })
  const made = await Promise.all(
    [1, 2, 3, 4, 5, 6].map(() => newShare(site.world.as(member(PROJECT), site.world.instance()), network)),
  )
  await settle(site.world, { retries: true })
  await site.addSubnet(network, idsOf(second))
  await settle(site.world, { retries: true })
  site.world.engine.faults = undefined
  expect(await site.servers()).toHaveLength(1)
  for (const share of made)
    expect(await site.shareNow(share)).toMatchObject({ status: 'available', exportLocations: [{}, {}] })
  await site.expectSettled()
  await clear(site, network)
})
