import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { BerthEvent } from '../../../../client/events.ts'
import { toJson } from '../../../../contract/json.ts'
import { labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import { Loaded, Page } from '../parts/frame.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, Known, Lines, Link, Lookup, Text, Time, type Tone } from '../parts/text.tsx'

const LATEST = 200
const LOOK_EVERY_MS = 5000

const SECTIONS: Readonly<Record<string, string>> = {
  network: 'networks',
  subnet: 'subnets',
  port: 'ports',
  share_network: 'shares',
}
const TONES: Readonly<Record<string, Tone>> = { created: 'good', deleted: 'bad', updated: 'plain' }

export function EventsPage(): VNode {
  const load = useLoad((api) => api.events.recent({ limit: LATEST }), [])
  const [live, setLive] = useState(true)
  const [filter, setFilter] = useState('')
  useEffect(() => {
    const timer = live ? setInterval(() => document.hidden || load.reload(), LOOK_EVERY_MS) : undefined
    return () => clearInterval(timer)
  }, [live])
  const matches = (event: BerthEvent): boolean => toJson(event).toLowerCase().includes(filter.trim().toLowerCase())
  const actions = (
    <>
      <label class="switch">
        <input type="checkbox" checked={live} onChange={() => setLive(!live)} /> Live
      </label>
      <input
        aria-label="Filter events"
        placeholder="Filter"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
    </>
  )
  return (
    <Page title="Recent events" actions={actions}>
      <Loaded from={load}>
        {(events) => (
          <Table
            rows={filter ? events.filter(matches) : events}
            empty={
              events.length > 0 ? `None of the latest ${events.length} events matches.` : 'Nothing has happened yet.'
            }
            columns={{
              Time: ({ time }) => <Time>{time}</Time>,
              Event: ({ type }) => <Badge tone={TONES[type.split('.').at(-1) ?? ''] ?? 'warn'}>{type}</Badge>,
              Resource: (event) => <Subject event={event} />,
              Details: (event) => <Details event={event} />,
              By: ({ actor }) => <Known kind="users" id={actor.user_id} />,
            }}
          />
        )}
      </Loaded>
    </Page>
  )
}

function Subject({ event: { resource_type: kind, resource_id: id, before, after } }: { event: BerthEvent }): VNode {
  const { name, cidr } = after ?? before ?? {}
  const subject = { id, name: [name, cidr].find((text): text is string => typeof text === 'string' && text !== '') }
  const section = after && SECTIONS[kind]
  return section ? <Link section={section} to={subject} /> : <Text>{labelOf(subject)}</Text>
}

/** What an update changed, or else the addresses of a port. */
function Details({ event: { before, after } }: { event: BerthEvent }): VNode {
  if (before && after) {
    const changed = Object.keys({ ...before, ...after }).filter(
      (field) => !['revision_number', 'updated_at'].includes(field) && toJson(before[field]) !== toJson(after[field]),
    )
    return <Text>{changed.join(', ')}</Text>
  }
  const ips = (after ?? before)?.fixed_ips
  return (
    <Lines>
      {(Array.isArray(ips) ? ips : []).map(({ ip_address: address }: { ip_address: string }) => (
        <Lookup key={address}>{address}</Lookup>
      ))}
    </Lines>
  )
}
