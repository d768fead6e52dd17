import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { byLabel, labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import * as manila from '../manila.ts'
import { FilterBox, Loaded, Page, Section } from '../parts/frame.tsx'
import { ShareTable, subnetLinks } from '../parts/shares.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, Known, Link, Status } from '../parts/text.tsx'

export function SharesPage(): VNode {
  const load = useLoad((api) => manila.listShares(api), [])
  const [filter, setFilter] = useState('')
  const matches = (share: manila.Share): boolean => `${labelOf(share)} ${share.status}`.toLowerCase().includes(filter)
  return (
    <Page title="Shares" actions={<FilterBox label="Filter shares" onChange={setFilter} />}>
      <Loaded from={load}>
        {(shares) => (
          <ShareTable
            shares={shares.filter(matches)}
            empty={shares.length > 0 ? 'No share matches.' : 'There are no shares yet.'}
          />
        )}
      </Loaded>
      <ShareNetworks />
    </Page>
  )
}

function ShareNetworks(): VNode {
  const load = useLoad(manila.listShareNetworks, [])
  return (
    <Section title="Share networks">
      <Loaded from={load}>
        {(networks) => (
          <Table
            rows={networks.toSorted(byLabel)}
            empty={
              <>
                There are no share networks yet. Make one with <code>openstack share network create</code>.
              </>
            }
            columns={{
              'Share network': (network) => <Link section="shares" to={network} />,
              Status: (network) => (
                <div class="badges">
                  <Status of={network} /> {network.is_public && <Badge>public</Badge>}
                </div>
              ),
              Subnets: (network) => subnetLinks(network.share_network_subnets),
              Project: (network) => <Known kind="projects" id={network.project_id} />,
            }}
          />
        )}
      </Loaded>
    </Section>
  )
}
