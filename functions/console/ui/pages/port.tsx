import type { VNode } from 'preact'
import type { Network, Port, Subnet } from '../../../../client/networks.ts'
import { type Api, useApi } from '../api.ts'
import { labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, type Place } from '../location.ts'
import { Ask, Rename } from '../parts/dialog.tsx'
import { Facts, Loaded, Page, Section } from '../parts/frame.tsx'
import { History } from '../parts/history.tsx'
import { InUse, ReleaseButton } from '../parts/holding.tsx'
import { SecurityGroups } from '../parts/security-groups.tsx'
import { Table } from '../parts/table.tsx'
import { CidrLink, HostLink, Known, Link, Lookup, Status, Text, Time } from '../parts/text.tsx'

/** A project may have been given a port on a network that it cannot see, so the network is looked for in a list. */
async function read(api: Api, id: string): Promise<[Port, Network[], Subnet[]]> {
  const port = await api.ports.get(id)
  const { network_id } = port
  return Promise.all([
    port,
    api.networks.list({ id: network_id }),
    api.subnets.list({ network_id, fields: ['id', 'cidr'] }),
  ])
}

export function PortPage({ id }: Place): VNode {
  const api = useApi()
  const load = useLoad(() => read(api, id), [id])
  return (
    <Loaded from={load}>
      {([port, [network], subnets]) => {
        const leave = (): void => location.replace(href('networks', network?.id))
        const cidrOf = (subnetId: string): string | undefined => subnets.find((each) => each.id === subnetId)?.cidr
        return (
          <Page
            title={labelOf(port)}
            trail={
              <>
                <a href={href('networks')}>Networks</a>
                {network && <Link section="networks" to={network} />}
              </>
            }
            badges={<Status of={port} />}
            actions={
              api.mayWrite && (
                <>
                  <Rename of={port} save={(labels) => api.ports.update(id, labels)} />
                  <DeleteButton port={port} onDeleted={leave} />
                </>
              )
            }
          >
            <Facts
              of={{
                Description: port.description !== '' && <Text>{port.description}</Text>,
                'Down because': Boolean(port.status_reason) && <Text>{port.status_reason}</Text>,
                'DNS name': port.dns_name !== '' && <Text>{port.dns_assignment[0]?.fqdn ?? port.dns_name}</Text>,
                MAC: <span class="code">{port.mac_address}</span>,
                'Used by': <Text>{port.device_owner}</Text>,
                Device: <Text>{port.device_id}</Text>,
                Host: api.admin && <HostLink name={port['binding:host_id']} />,
                Project: <Known kind="projects" id={port.project_id} />,
                Tags: port.tags.length > 0 && <Text>{port.tags.join(', ')}</Text>,
                Created: <Time>{port.created_at}</Time>,
                ID: <span class="code">{port.id}</span>,
                Changes: <a href={href('events', '', { resource: id })}>Its events</a>,
              }}
            />
            <Section title="Addresses">
              <Table
                rows={port.fixed_ips.map((ip) => ({ ...ip, id: ip.ip_address }))}
                empty={port.ip_allocation === 'deferred' ? 'Deferred: it gets one when it lands on a host.' : 'None.'}
                columns={{
                  Address: (ip) => <Lookup>{ip.ip_address}</Lookup>,
                  Subnet: (ip) => <CidrLink to={{ id: ip.subnet_id, cidr: cidrOf(ip.subnet_id) }} />,
                  Action: api.mayWrite && ((ip) => <ReleaseButton port={port} address={ip.id} onDeleted={leave} />),
                }}
              />
            </Section>
            <SecurityGroups port={port} />
            {port.fixed_ips.map(({ ip_address: address }) => (
              <Section key={address} title={`History of ${address}`}>
                <History address={address} networkId={port.network_id} />
              </Section>
            ))}
          </Page>
        )
      }}
    </Loaded>
  )
}

function DeleteButton({ port, onDeleted }: { port: Port; onDeleted(): void }): VNode {
  const api = useApi()
  async function remove(): Promise<string> {
    await api.ports.delete(port.id, { revision: port.revision_number })
    onDeleted()
    return 'The port is deleted.'
  }
  return (
    <Ask label="Delete port" title="Delete this port?" verb="Delete" danger act={remove}>
      <p>All of its addresses are released.</p>
      <InUse port={port} />
    </Ask>
  )
}
