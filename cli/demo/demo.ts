import type { BerthClient } from '../../client/client.ts'
import { addHosts, addManagementNetwork, addRoutedNetwork, addStorageNetwork, addTenantNetwork } from './networks.ts'
import { addShares } from './shares.ts'
import { Site } from './site.ts'

/** No agent runs on the demo's hosts, so they may stay silent for as long as the setting allows. */
const CONFIGURATION = `[DEFAULT]
enabled_backends = demo

[demo]
driver = simulated
driver_handles_share_servers = true

[dhcp]
agents_per_segment = 2
silence_seconds = 86400
`

/** Fills an empty deployment with a small data centre. `log` gets a line as each part is made. */
export async function fillWithDemo(client: BerthClient, log: (line: string) => void): Promise<void> {
  const site = new Site(client)
  await requireEmpty(site)
  const configured = Object.keys((await client.config.show()).sections).length > 0
  if (!configured) await client.config.apply(CONFIGURATION)
  log(
    configured
      ? 'The configuration is kept as it is, so there will be no shares'
      : 'A configuration with a simulated share back end',
  )
  await addHosts(site)
  log('Hosts in four racks')
  await addRoutedNetwork(site)
  log('campus: a routed network with IPv4 and IPv6; 10.20.4.2 has a history')
  await addManagementNetwork(site)
  log('management: fixed addresses')
  await addTenantNetwork(site)
  log("shop-private: a project's own network")
  const places = await addStorageNetwork(site)
  log('storage: a network for share servers')
  if (configured) return
  await addShares(site, places)
  log('Share networks, with their servers and shares')
}

async function requireEmpty(site: Site): Promise<void> {
  const held = {
    hosts: await site.client.hosts.list(),
    networks: await site.list('network', { limit: 1 }),
    'subnet pools': await site.list('subnetpool', { limit: 1 }),
  }
  const kinds = Object.entries(held).flatMap(([kind, found]) => (found.length > 0 ? kind : []))
  if (kinds.length === 0) return
  throw new Error(
    `${site.client.connection.url} has ${kinds.join(' and ')} already, and the demo is for an empty deployment. ` +
      'Start one with `berth serve` in a new folder.',
  )
}
