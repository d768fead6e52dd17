import { expect, test } from 'vitest'
import { DHCP_OWNER, ports } from '../../core/network/model.ts'
import { createPort, deletePort, updatePort } from '../../core/network/ports/ports.ts'
import { check } from '../../core/operations/check/check.ts'
import { getQuotas, setQuotas } from '../../core/platform/quota/quotas.ts'
import { dataOf } from '../../core/share/members.ts'
import { settle, sweep } from '../support/worker.ts'
import { member } from '../support/world.ts'
import { restoredFormat1 } from './restored.ts'

async function openSample() {
  const world = await restoredFormat1()
  const stored = await dataOf(ports.all(world.admin))
  const port = stored.find(({ fixedIps }) => fixedIps.length >= 12)
  const { projectId } = port
  const held = stored
    .filter((each) => each.projectId === projectId && each.deviceOwner !== DHCP_OWNER)
    .flatMap(({ fixedIps }) => fixedIps.filter(({ address }) => address.includes('.'))).length
  const used = async () => (await getQuotas(world.admin, projectId)).ipv4_address.used
  return { world, stored, port, projectId, held, used }
}

test('addresses of format 1 count against a quota from the first request', async () => {
  const { world, port, projectId, held, used } = await openSample()
  await setQuotas(world.admin, projectId, { ipv4_address: held + 1 })
  const create = () => createPort(world.as(member(projectId)), { networkId: port.networkId })
  await updatePort(world.admin, port.id, { name: 'renamed' })
  await create()
  await expect(create()).rejects.toThrow(`has ${held + 1} of ${held + 1}`)
  await deletePort(world.admin, port.id)
  expect(await used()).toBe(held + 1 - 12)
  await settle(world)
  expect(check(await world.rows())).toEqual([])
})

test('the migration charges each address once, and changes no revision', async () => {
  const { world, stored, held, used } = await openSample()
  await sweep(world)
  await settle(world, { retries: true })
  const migrated = (
    await ports.getMany(
      world.admin,
      stored.map(({ id }) => id),
    )
  ).map(({ data }) => data)
  expect(migrated.map(({ revision }) => revision)).toEqual(stored.map(({ revision }) => revision))
  expect(migrated.some(({ chargedAddresses }) => chargedAddresses === 12)).toBe(true)
  expect(await used()).toBe(held)
  expect(check(await world.rows())).toEqual([])
})

test('no port of format 1 is filtered, nor a new one on its network', async () => {
  const { world, stored, port } = await openSample()
  for (const each of [...stored, await createPort(world.admin, { networkId: port.networkId })]) {
    expect(each).toMatchObject({ portSecurity: null, securityGroups: [] })
  }
})
