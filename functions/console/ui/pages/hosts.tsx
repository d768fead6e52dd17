import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { HostView } from '../../../../client/hosts.ts'
import { counted, naturally } from '../format.ts'
import { useLoad } from '../load.ts'
import { FilterBox, Loaded, Page } from '../parts/frame.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, HostLink, Text, Time } from '../parts/text.tsx'

function stateOf({ silent, alive, problems }: HostView): 'silent' | 'failing' | 'healthy' | 'no agent' {
  if (!alive) return silent ? 'silent' : 'no agent'
  return problems.length > 0 ? 'failing' : 'healthy'
}

const TONES = { silent: 'bad', failing: 'bad', healthy: 'good', 'no agent': 'plain' } as const

export function Health({ host }: { host: HostView }): VNode {
  return (
    <div class="badges">
      <Badge tone={TONES[stateOf(host)]}>{stateOf(host)}</Badge>
      {!host.enabled && <Badge tone="warn">disabled</Badge>}
    </div>
  )
}

export function reachOf({ bridge_mappings: mappings, tunnel_types: tunnels }: HostView): string {
  return [...Object.keys(mappings), ...tunnels].join(', ')
}

/** Those in trouble come first. */
function inOrder(hosts: HostView[]): HostView[] {
  const isWell = (host: HostView): number => Number(TONES[stateOf(host)] !== 'bad')
  return hosts.sort((a, b) => isWell(a) - isWell(b) || naturally(a.name, b.name))
}

export function HostsPage(): VNode {
  const load = useLoad((api) => api.hosts.list().then(inOrder), [])
  const [filter, setFilter] = useState('')
  const matches = (host: HostView): boolean =>
    `${host.name} ${reachOf(host)} ${stateOf(host)} ${host.enabled ? '' : 'disabled'}`.toLowerCase().includes(filter)
  return (
    <Page
      title="Hosts"
      badges={load.data && <span class="faint">{counted(load.data.length, 'host')}</span>}
      actions={<FilterBox label="Filter hosts" onChange={setFilter} />}
    >
      <Loaded from={load}>
        {(hosts) => (
          <Table
            rows={hosts.filter(matches)}
            empty={hosts.length > 0 ? 'No host matches.' : 'No host has reported yet.'}
            columns={{
              Host: ({ name }) => <HostLink name={name} />,
              State: (host) => <Health host={host} />,
              Reaches: (host) => <Text>{reachOf(host)}</Text>,
              Problem: ({ problems }) => <Text>{problems[0]?.reason}</Text>,
              'Last report': (host) => <Time>{host.reported_at}</Time>,
            }}
          />
        )}
      </Loaded>
    </Page>
  )
}
