import { expect, test } from 'vitest'
import { DOMAINS } from '../../../core/domains.ts'
import { ownTasks } from '../../../core/platform/tasks/queue.ts'
import { runDue } from '../../../core/platform/tasks/sweeper.ts'
import { changeNetwork } from '../../../core/share/networks/change.ts'
import { retryShareServer } from '../../../core/share/servers/servers.ts'
import { setUpServer } from '../../../core/share/servers/setup.ts'
import { updateServer } from '../../../core/share/servers/update.ts'
import { pausingAt } from '../../support/interleaving.ts'
import { type Config, createSite, flatBackend } from '../../support/shares.ts'
import { slowDriver } from '../../support/slow-driver.ts'
import { settle } from '../../support/worker.ts'

// A task outlives its work if its worker dies just before removing it, or if it failed and an admin retries it.

async function siteWith(options: Config[string] = {}) {
  const site = await createSite({ alpha: flatBackend({ driver: 'slow', ...options }) }, [slowDriver])
  const { world } = site
  const network = await site.network()
  const share = await site.share(network)
  const waiting = async ({ type }) => (await ownTasks(world.admin)).find((task) => task.type === type)
  return { site, world, network, share, waiting }
}

test("an update that is run again does not take the next subnet's for its own", async () => {
  const { site, world, network, share, waiting } = await siteWith()
  await settle(world)
  await site.addSubnet(network)
  await runDue(world.runtime, DOMAINS, [await waiting(changeNetwork)])
  const old = await waiting(updateServer)
  await settle(world)

  await site.addSubnet(network)
  await updateServer.run(world.admin, old)
  await settle(world)
  await site.expectSettled()
  expect((await site.shareNow(share)).exportLocations).toHaveLength(3)
})

test('a set-up that is given up on again does not fail its retry', async () => {
  const { site, world, share, waiting } = await siteWith({ fail_setup: true })
  const old = await waiting(setUpServer)
  await settle(world)
  await site.apply({ alpha: flatBackend({ driver: 'slow' }) })

  await retryShareServer(world.admin, share.serverId)
  await setUpServer.giveUp(world.admin, old, 'died')
  await settle(world)
  expect((await site.shareNow(share)).status).toBe('available')
})

test('a slow second cancel leaves the next change alone', async () => {
  const { site, world, network, share, waiting } = await siteWith()
  await settle(world)
  await site.addSubnet(network)
  const ctx = pausingAt(world, /share_server#/, async () => {
    await settle(world)
    await site.addSubnet(network)
  })
  await changeNetwork.giveUp(ctx, await waiting(changeNetwork), 'died')
  await settle(world)
  await site.expectSettled()
  expect((await site.shareNow(share)).exportLocations).toHaveLength(2)
})
