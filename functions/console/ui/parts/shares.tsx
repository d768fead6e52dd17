import type { VNode } from 'preact'
import { useApi } from '../api.ts'
import { byLabel, count, shortId } from '../format.ts'
import { useLoad } from '../load.ts'
import * as manila from '../manila.ts'
import { Loaded } from './frame.tsx'
import { Table } from './table.tsx'
import { Badge, CidrLink, Known, Lines, Link, Status } from './text.tsx'

export function SubnetLink({ subnet: { cidr, neutron_subnet_id: id } }: { subnet: manila.ShareSubnet }): VNode {
  if (!id) return cidr ? <span class="code">{cidr}</span> : <span class="faint">the back end's own</span>
  return <CidrLink to={{ id, cidr }} />
}

export function subnetLinks(subnets: readonly manila.ShareSubnet[]): VNode {
  return (
    <Lines>
      {subnets.map((subnet) => (
        <SubnetLink key={subnet.id} subnet={subnet} />
      ))}
    </Lines>
  )
}

/** Exports are read for each row that is drawn. */
export function ShareTable({ shares, empty }: { shares: readonly manila.Share[]; empty: string }): VNode {
  const { admin } = useApi()
  return (
    <Table
      rows={shares.toSorted(byLabel)}
      step={20}
      empty={empty}
      columns={{
        Share: (share) => <Link section="share" to={share} />,
        Status: (share) => (
          <div class="badges">
            <Status of={share} /> {share.is_public && <Badge>public</Badge>}
          </div>
        ),
        Size: (share) => `${count(share.size)} GiB, ${share.share_proto}`,
        Project: (share) => <Known kind="projects" id={share.project_id} />,
        Server: admin && ((share) => <span class="code">{shortId(share.share_server_id ?? '–')}</span>),
        'Export locations': (share) => <Exports id={share.id} />,
      }}
    />
  )
}

export function Exports({ id }: { id: string }): VNode {
  const load = useLoad((api) => manila.listExportLocations(api, id), [id])
  return (
    <Loaded from={load}>
      {(locations) => (
        <Lines>
          {locations.map((location) => (
            <span key={location.id}>
              <bdi class="code path">{location.path}</bdi>{' '}
              {location.preferred && <Badge tone="accent">preferred</Badge>}
              {location.is_admin_only && <Badge>admin only</Badge>}
            </span>
          ))}
        </Lines>
      )}
    </Loaded>
  )
}
