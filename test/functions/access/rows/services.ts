import { projectsOf, SERVICES } from '../population.ts'
import { ADMINS, ANY_USER, CHANGE, CREATE, LIST, policy, READ, under } from '../row.ts'

const CHANGE_OWN = { ...CHANGE, outsider: 404 }
/** The admin's own project uses `vlan`, so an admin names the project that a create is for. */
const FOR_OWNER = { ...CHANGE, outsider: 403 }
/** The outsider's own VNIC, pointed at something of the owner's. */
const ACROSS = policy('refused', { admin: 'refused' })

function rowsOf(service: string) {
  const row = under(`/services/v1/${service}`, { service })
  const [project_id] = projectsOf(service)
  const id = (name: string) => `{${service}.${name}}`
  const sharesNetworks = service.startsWith('flat')
  const own = (who) => (service === 'vlan' ? who : { ...who, admin: 403 })

  const everywhere = [
    row('GET /networks', sharesNetworks ? ANY_USER : LIST),
    row(`GET /networks/${id('network')}`, sharesNetworks ? ANY_USER : READ),
    row(`PUT /networks/${id('network')}`, ADMINS, { network: { firewall: false } }),
    row(`DELETE /networks/${id('spareNetwork')}`, ADMINS),
    ...['port', 'vnic'].flatMap((kind) => [
      row(`GET /${kind}s?limit=20`, LIST),
      row(`GET /${kind}s?project_id=${project_id}`, { ...LIST, outsider: 403 }),
      row(`POST /${kind}s`, FOR_OWNER, { [kind]: { name: 'new', project_id, network_id: id('network') } }),
      row(`POST /${kind}s`, own(sharesNetworks ? CREATE : { ...CHANGE_OWN, admin: 'refused' }), {
        [kind]: { network_id: id('network') },
      }),
      row(`GET /${kind}s/${id(kind)}`, READ),
      row(`DELETE /${kind}s/${id(kind)}`, CHANGE_OWN),
    ]),
    row('POST /vnics', ADMINS, { vnic: { project_id, mac_address: 'fa:16:3e:00:00:09' } }),
    row(`PUT /vnics/${id('spareVnic')}/plug`, CHANGE_OWN, { plug: { port_id: id('port') } }),
    row(`PUT /vnics/${id('theirVnic')}/plug`, ACROSS, { plug: { port_id: id('port') } }),
    row(`DELETE /vnics/${id('vnic')}/plug`, CHANGE_OWN),
  ]
  const network = { name: 'new', cidr: '10.99.0.0/24', cidr_v6: 'fd99::/64', dns: ['192.0.2.53'], vlan: 99, mtu: 1400 }
  const builtIn = [
    row('POST /networks', ADMINS, { network: service === 'vlan' ? { ...network, project_id } : network }),
  ]
  const floating = [
    row('GET /floating_pools', ANY_USER),
    row('GET /floating_pools/{floatingPool}', ANY_USER),
    row('POST /floating_pools', ADMINS, { floating_pool: { name: 'new', cidr: '203.0.113.128/26', vlan: 98 } }),
    row('DELETE /floating_pools/{sparePool}', ADMINS),
    row('GET /floating_ips', LIST),
    row('POST /floating_ips', FOR_OWNER, {
      floating_ip: { project_id, pool_id: '{floatingPool}', vnic_id: id('vnic') },
    }),
    row('POST /floating_ips', ADMINS, {
      floating_ip: { project_id, pool_id: '{floatingPool}', address: '203.0.113.40' },
    }),
    row('POST /floating_ips', own({ ...CHANGE_OWN, admin: 'refused' }), { floating_ip: { vnic_id: id('vnic') } }),
    row(`GET /floating_ips/${id('floatingIp')}`, READ),
    row(`PUT /floating_ips/${id('floatingIp')}`, CHANGE_OWN, { floating_ip: { vnic_id: id('vnic') } }),
    row(`DELETE /floating_ips/${id('floatingIp')}`, CHANGE_OWN),
  ]
  const wire = `/wires/${id('wire')}?project_id=${project_id}`
  const wires = [
    row('GET /wires', LIST),
    row('POST /wires', FOR_OWNER, { wire: { project_id, name: 'new', purpose: 'new', automatic: false, mtu: 1400 } }),
    row(`PUT ${wire}`, FOR_OWNER, { wire: { purpose: 'new' } }),
    row(`PUT /wires/${id('wire')}`, { ...CHANGE_OWN, admin: 404 }, { wire: { purpose: 'new' } }),
    row(`DELETE ${wire}`, FOR_OWNER),
  ]
  if (service === 'l2_only') return [...everywhere, ...wires]
  return [...everywhere, ...builtIn, ...(service === 'flat' ? [] : floating)]
}

export const rows = [
  ...SERVICES.flatMap(rowsOf),
  // These callers' projects use another service.
  under('/services/v1/flat')('GET /vnics', ADMINS),
]
