import type { VNode } from 'preact'
import { useApi } from '../api.ts'
import { labelOf, shortId } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, type Place } from '../location.ts'
import * as manila from '../manila.ts'
import { Facts, Loaded, Page, Section } from '../parts/frame.tsx'
import { RetryServer } from '../parts/repairs.tsx'
import { ShareTable, SubnetLink, subnetLinks } from '../parts/shares.tsx'
import { Table } from '../parts/table.tsx'
import { Known, Status, Text } from '../parts/text.tsx'

export function ShareNetworkPage({ id }: Place): VNode {
  const { admin } = useApi()
  const load = useLoad(
    (api) =>
      Promise.all([
        manila.getShareNetwork(api, id),
        manila.listShares(api, id),
        admin ? manila.listShareServers(api, id) : [],
      ]),
    [id],
  )
  return (
    <Loaded from={load}>
      {([network, shares, servers]) => (
        <Page title={labelOf(network)} trail={<a href={href('shares')}>Shares</a>} badges={<Status of={network} />}>
          <Facts
            of={{
              Description: Boolean(network.description) && <Text>{network.description}</Text>,
              Project: <Known kind="projects" id={network.project_id} />,
              Public: network.is_public ? 'yes' : 'no',
              ID: <span class="code">{network.id}</span>,
            }}
          />
          <Section title="Subnets">
            <Table
              rows={network.share_network_subnets}
              empty="This share network has no subnet."
              columns={{
                Subnet: (subnet) => <SubnetLink subnet={subnet} />,
                Zone: (subnet) => <Text>{subnet.availability_zone ?? 'every zone'}</Text>,
                Segment: (subnet) => (
                  <Text>{`${subnet.network_type ?? ''} ${subnet.segmentation_id ?? ''}`.trim()}</Text>
                ),
              }}
            />
          </Section>
          {admin && <Servers network={network} servers={servers} />}
          <Section title="Shares">
            <ShareTable shares={shares} empty="There are no shares on this share network." />
          </Section>
        </Page>
      )}
    </Loaded>
  )
}

function Servers({ network, servers }: { network: manila.ShareNetwork; servers: manila.ShareServer[] }): VNode {
  const failing = servers.some(({ status }) => status === 'error')
  return (
    <Section title="Share servers">
      <Table
        rows={servers}
        empty="There is no server yet. The first share that needs one makes it."
        columns={{
          Server: ({ id }) => (
            <span class="code" title={id}>
              {shortId(id)}
            </span>
          ),
          Status: (server) => <Status of={server} />,
          Failure: failing && ((server) => server.status === 'error' && <ServerFailure id={server.id} />),
          'Back end': (server) => <Text>{server.host}</Text>,
          Subnets: ({ share_network_subnet_ids: ids }) =>
            subnetLinks(network.share_network_subnets.filter(({ id }) => ids.includes(id))),
          Project: (server) => <Known kind="projects" id={server.project_id} />,
        }}
      />
    </Section>
  )
}

function ServerFailure({ id }: { id: string }): VNode {
  const { data } = useLoad((api) => manila.failureOfServer(api, id), [id])
  return (
    <div class="lines">
      <Text>{data}</Text>
      <RetryServer id={id} />
    </div>
  )
}
