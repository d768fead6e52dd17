import type { Checked } from '../../contract/neutron/fields.ts'
import { spelled } from '../../contract/neutron/filters.ts'
import { type DhcpOptionEdit, fixedIpQuery } from '../../contract/neutron/port-values.ts'
import { port } from '../../contract/neutron/ports.ts'
import { macAddress } from '../../contract/values.ts'
import type { DhcpOption } from '../../core/network/model.ts'
import { listPorts } from '../../core/network/ports/lists.ts'
import { dnsAssignments } from '../../core/network/ports/names.ts'
import type { NewPort } from '../../core/network/ports/plans.ts'
import { createPort, createPorts, deletePort, getPort, updatePort } from '../../core/network/ports/ports.ts'
import { narrowing, ownedNarrowing } from './filters.ts'
import { serveResource } from './resource.ts'
import { amend } from './revisions.ts'

function newPort({ dhcpOptions = [], ...body }: Checked<typeof port.fields, 'create'>): NewPort {
  return { ...body, dhcpOptions: withDhcpEdits([], dhcpOptions) }
}

/** An update names only the options that it changes. */
function withDhcpEdits(current: readonly DhcpOption[], edits: readonly DhcpOptionEdit[]): DhcpOption[] {
  const byName = new Map([...current, ...edits].map((option) => [`${option.family} ${option.name}`, option]))
  return [...byName.values()].filter((option): option is DhcpOption => option.value !== null)
}

export const portEndpoints = serveResource(port, {
  list(ctx, query, walk) {
    const { ip_address: address, subnet_id: subnetId } = fixedIpQuery(query.getAll('fixed_ips'))
    const [networkId, host, deviceId] = ['network_id', 'binding:host_id', 'device_id'].map((key) =>
      narrowing(query, key),
    )
    const mac = narrowing(query, 'mac_address')?.map((value) => spelled(macAddress, value))
    const groupId = narrowing(query, 'security_groups')
    return listPorts(
      ctx,
      { ...ownedNarrowing(query), groupId, networkId, host, deviceId, address, subnetId, mac },
      walk,
    )
  },
  get: getPort,
  load: {
    dns_assignment: async (ctx, item) =>
      (await dnsAssignments(ctx, item)).map(({ address, ...names }) => ({ ip_address: address, ...names })),
  },
  create: (ctx, body) => createPort(ctx, newPort(body)),
  createMany: (ctx, bodies) => createPorts(ctx, bodies.map(newPort)),
  update(ctx, id, { dhcpOptions: edits, ...change }, revision) {
    if (!edits) return updatePort(ctx, id, change, revision)
    return amend(
      ctx,
      revision,
      () => getPort(ctx, id),
      (now) => updatePort(ctx, id, { ...change, dhcpOptions: withDhcpEdits(now.dhcpOptions, edits) }, now.revision),
    )
  },
  remove: deletePort,
  tags: { read: getPort, write: updatePort },
})
