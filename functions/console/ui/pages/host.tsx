import type { VNode } from 'preact'
import type { HostView } from '../../../../client/hosts.ts'
import { useApi } from '../api.ts'
import { count, labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, type Place } from '../location.ts'
import { Ask, Field } from '../parts/dialog.tsx'
import { Facts, Loaded, Page, Section } from '../parts/frame.tsx'
import { Ports } from '../parts/ports.tsx'
import { Table } from '../parts/table.tsx'
import { NetworkLink, Text, Time } from '../parts/text.tsx'
import { Health, reachOf } from './hosts.tsx'

export function HostPage(place: Place): VNode {
  const { id: name } = place
  const api = useApi()
  const load = useLoad(() => Promise.all([api.hosts.get(name), api.hosts.segments(name)]), [name])
  return (
    <Loaded from={load}>
      {([host, segments]) => (
        <Page
          title={name}
          trail={<a href={href('hosts')}>Hosts</a>}
          badges={<Health host={host} />}
          actions={api.mayAdminister && <Actions host={host} />}
        >
          <Facts
            of={{
              Description: Boolean(host.description) && <Text>{host.description}</Text>,
              Reaches: <Text>{reachOf(host)}</Text>,
              'Tunnel address': host.tunnel_ip !== null && <span class="code">{host.tunnel_ip}</span>,
              Zone: <Text>{host.availability_zone}</Text>,
              DHCP: host.dhcp ? 'offered' : 'no',
              'Share disk':
                host.storage !== null && `${count(host.storage.free_gb)} of ${count(host.storage.total_gb)} GiB free`,
              'Last report': <Time>{host.reported_at}</Time>,
            }}
          />
          {host.problems.length > 0 && (
            <Section title="Problems">
              <Table
                rows={host.problems}
                empty="None."
                columns={{
                  Unit: ({ unit }) => <Text>{unit}</Text>,
                  Why: ({ reason }) => <Text>{reason}</Text>,
                  Since: ({ since }) => <Time>{since}</Time>,
                }}
              />
            </Section>
          )}
          <Section title="Segments">
            <Table
              rows={segments}
              step={10}
              empty="It reaches no segment."
              columns={{
                Segment: (segment) => <Text>{labelOf(segment)}</Text>,
                Network: (segment) => <NetworkLink id={segment.network_id} />,
                Wiring: (segment) => (
                  <Text>
                    {[segment.network_type, segment.segmentation_id, segment.physical_network]
                      .filter(Boolean)
                      .join(' ')}
                  </Text>
                ),
              }}
            />
          </Section>
          <Ports place={place} filters={{ 'binding:host_id': name }} empty="No port is bound to this host." />
        </Page>
      )}
    </Loaded>
  )
}

function Actions({ host: { name, enabled, description } }: { host: HostView }): VNode {
  const { hosts } = useApi()
  const verb = enabled ? 'Disable' : 'Enable'
  return (
    <>
      <Ask
        label="Describe"
        title="Description"
        verb="Save"
        act={(field) => hosts.update(name, { description: field('description') }).then(() => 'Saved.')}
      >
        <Field label="Description" name="description" value={description} />
      </Ask>
      <Ask
        title={`${verb} this host?`}
        verb={verb}
        act={() => hosts.update(name, { enabled: !enabled }).then(() => `The host is ${verb.toLowerCase()}d.`)}
      >
        <p>
          {enabled
            ? 'No scheduler is offered it, and its DHCP servers move. Its ports keep working.'
            : 'Schedulers are offered it again.'}
        </p>
      </Ask>
    </>
  )
}
