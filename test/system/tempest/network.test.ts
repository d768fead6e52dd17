import { onTestFinished, test } from 'vitest'
import { createServer } from '../../support/server.ts'
import { expectTempestToPass } from './tempest.ts'

const host = { bridge_mappings: { physnet1: 'br-ex' }, tunnel_types: ['vxlan'], dhcp: true, availability_zone: 'nova' }

test.each(['network', 'access'])('tempest cannot tell Berth from Neutron: %s', async (suite) => {
  const server = await createServer()
  const report = () =>
    Promise.all(
      ['h1', 'h2'].map((name) => server.client.connection.request('PUT', `/v1/hosts/${name}`, { body: { host } })),
    )
  await report()
  const heartbeat = setInterval(report, 20_000)
  onTestFinished(() => clearInterval(heartbeat))

  await expectTempestToPass(suite, server)
})
