import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { createSite, eventually } from './site.ts'

/** A site whose back ends are ganesha on the hosts with these labels, each in a zone of that name. */
export async function storageSite(
  labels: string[],
  helperOptions = '',
  backendOptions = 'mode = managed_multi_svm\nnetwork_helper = tenants',
) {
  const backends = labels.map(
    (label) => `[${label}]\ndriver = ganesha\nhost = ${label}-SITE\navailability_zone = ${label}\n${backendOptions}\n`,
  )
  const config = `[DEFAULT]\nenabled_backends = ${labels}\n${backends.join('')}[tenants]\nplugin = neutron\n${helperOptions}\n`
  const site = await createSite(config)
  const manila = (method, path, body?) =>
    site.call(method, `/share/v2${path}`, body, { 'X-OpenStack-Manila-API-Version': '2.72' })
  await manila('POST', '/types', { share_type: { name: 'nfs', extra_specs: { driver_handles_share_servers: true } } })
  const ids = (subnet) => ({ neutron_net_id: subnet.network_id, neutron_subnet_id: subnet.id })

  async function share(subnet, more = {}) {
    const network = subnet && (await manila('POST', '/share-networks', { share_network: ids(subnet) })).share_network
    const fields = {
      share_proto: 'NFS',
      size: 1,
      share_type: 'nfs',
      share_network_id: network?.id,
      availability_zone: labels[0],
      ...more,
    }
    const { id } = (await manila('POST', '/shares', { share: fields })).share
    const show = async () => (await manila('GET', `/shares/${id}`)).share
    const settled = () =>
      eventually(async () => expect(await show()).toMatchObject({ status: 'available', access_rules_status: 'active' }))
    const act = async (action) => {
      const answer = await manila('POST', `/shares/${id}/action`, action)
      await settled()
      return answer
    }
    await settled()
    return {
      id,
      fields,
      show,
      act,
      /** Each export location as an address and a path. */
      locations: async () =>
        (await manila('GET', `/shares/${id}/export_locations`)).export_locations.map(({ path }) => {
          const [, address, folder] = /^\[?(.+?)\]?:(\/.*)$/.exec(path)
          return { address, folder }
        }),
      allow: async (access_to, access_level = 'rw') =>
        (await act({ allow_access: { access_type: 'ip', access_to, access_level } })).access,
      deny: (rule) => act({ deny_access: { access_id: rule.id } }),
      async addSubnet(added) {
        await manila('POST', `/share-networks/${network.id}/subnets`, { 'share-network-subnet': ids(added) })
        const status = async () => (await manila('GET', `/share-networks/${network.id}`)).share_network.status
        await eventually(async () => expect(await status()).toBe('active'))
      },
      async remove() {
        const { share_server_id: server } = await show()
        await manila('DELETE', `/shares/${id}`)
        await eventually(() => expect(show()).rejects.toMatchObject({ status: 404 }))
        await manila('DELETE', `/share-servers/${server}`)
      },
    }
  }

  const subnet = (network, cidr, fields = {}) =>
    site.create('subnet', { network_id: network.id, cidr, ip_version: cidr.includes(':') ? 6 : 4, ...fields })

  /** Reads and writes through libnfs, a real NFSv4 client. */
  function nfs(machine) {
    const url = ({ address, folder }, name) => `nfs://${address}${folder}/${name}?version=4`
    const call = (...argv) => machine.run(['timeout', '10', ...argv])
    return {
      async write(location, name, text) {
        writeFileSync(join(site.folder, 'upload'), text)
        return (await call('nfs-cp', join(site.folder, 'upload'), url(location, name))).code === 0
      },
      async read(location, name) {
        const { code, stdout } = await call('nfs-cat', url(location, name))
        return code === 0 ? stdout : undefined
      },
    }
  }

  /** A machine on a tunnel network, which DHCP brings to the host. */
  async function guest(host, network, fields = {}) {
    const [segment] = (await site.call('GET', `/network/v2.0/segments?network_id=${network.id}`)).segments
    const bridge = `brb${segment.id.slice(0, 11)}`
    await eventually(() => host.ip(`link show dev ${bridge}`))
    const port = await site.create('port', { network_id: network.id, ...fields })
    const machine = await site.machine({ host, bridge }, port.mac_address)
    return { ...machine, lease: await machine.dhcp() }
  }
  return { ...site, config, manila, share, subnet, nfs, guest }
}
