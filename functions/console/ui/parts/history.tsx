import type { VNode } from 'preact'
import { useContext, useEffect } from 'preact/hooks'
import { Changes } from '../changes.ts'
import { useLoad } from '../load.ts'
import { Loaded } from './frame.tsx'
import { Table } from './table.tsx'
import { Badge, Known, Link, Lookup, NetworkLink, Text, Time } from './text.tsx'

/** History is written a moment after the change itself. */
const CATCH_UP_MS = 1500

/** Who held an address, and when. */
export function History({ address, networkId }: { address: string; networkId?: string }): VNode {
  const { made } = useContext(Changes)
  const holdings = useLoad((api) => api.events.history(address, { network_id: networkId }), [address, networkId])
  useEffect(() => {
    const timer = made > 0 ? setTimeout(holdings.reload, CATCH_UP_MS) : undefined
    return () => clearTimeout(timer)
  }, [made])
  return (
    <Loaded from={holdings}>
      {({ history, more }) => (
        <>
          <Table
            rows={history}
            empty="No holder is on record."
            columns={{
              Holder: ({ port_id: id, name, until }) =>
                until ? <Text>{name || id}</Text> : <Link section="ports" to={{ id, name }} />,
              Network: !networkId && ((holding) => <NetworkLink id={holding.network_id} />),
              MAC: (holding) => <Lookup>{holding.mac_address}</Lookup>,
              Project: (holding) => <Known kind="projects" id={holding.project_id} />,
              From: ({ from }) => (from ? <Time>{from}</Time> : <span class="faint">before the records</span>),
              Until: ({ until }) => (until ? <Time>{until}</Time> : <Badge tone="good">now</Badge>),
              'Taken by': (holding) => <Known kind="users" id={holding.started_by?.user_id ?? null} />,
              'Released by': ({ until, released, ended_by: by }) =>
                until && !released ? (
                  <span class="faint">kept; the port was changed</span>
                ) : (
                  <Known kind="users" id={by?.user_id ?? null} />
                ),
            }}
          />
          {more && <p class="faint">There are more holders than are shown.</p>}
        </>
      )}
    </Loaded>
  )
}
