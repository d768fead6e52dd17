import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { BerthEvent, RecentPage } from '../../../../client/events.ts'
import { toJson } from '../../../../contract/json.ts'
import type { Api } from '../api.ts'
import { byLabel, labelOf } from '../format.ts'
import { useLoad, usePolling, useSubmit } from '../load.ts'
import { amendQuery, type Place } from '../location.ts'
import { Choice, Loaded, Page } from '../parts/frame.tsx'
import { Table } from '../parts/table.tsx'
import { Badge, HostLink, Known, Lines, Link, Lookup, Text, Time, type Tone } from '../parts/text.tsx'

const PER_PAGE = 50

/** A request looks through some thousands of events. After this many, the user is asked whether to go on. */
const REQUESTS_PER_PAGE = 10

const SECTIONS: Readonly<Record<string, string>> = {
  network: 'networks',
  subnet: 'subnets',
  port: 'ports',
  share: 'share',
  share_network: 'shares',
}
const TONES: Readonly<Record<string, Tone>> = { created: 'good', deleted: 'bad', updated: 'plain' }

const KINDS = [
  'network',
  'segment',
  'subnet',
  'port',
  'security_group',
  'host',
  'share',
  'share_network',
  'share_server',
]
const TYPES = KINDS.flatMap((kind) => ['*', 'created', 'updated', 'deleted'].map((change) => `${kind}.${change}`))

type Filters = Record<'resource' | 'type' | 'user' | 'before', string>

async function read(api: Api, { resource, type, user, before }: Filters): Promise<RecentPage> {
  const filters = { resource: resource || undefined, type: type ? [type] : undefined, user_id: user || undefined }
  const events: BerthEvent[] = []
  let next: string | null = before
  for (let sent = 0; sent < REQUESTS_PER_PAGE && next !== null && events.length < PER_PAGE; sent++) {
    const page: RecentPage = await api.events.recentPage({
      ...filters,
      before: next || undefined,
      limit: PER_PAGE - events.length,
    })
    events.push(...page.events)
    next = page.next
  }
  return { events, next }
}

export function EventsPage(place: Place): VNode {
  const [resource = '', type = '', user = '', before = ''] = ['resource', 'type', 'user', 'before'].map(
    (name) => place.query.get(name) ?? '',
  )
  const filters = { resource, type, user, before }
  const load = useLoad((api) => read(api, filters), [filters])
  const users = useLoad((api) => api.directory('users'), []).data ?? []
  const [live, setLive] = useState(true)
  // A filter may have the whole feed read, which is too much to repeat.
  const isPlain = !(resource || type || user || before)
  usePolling(load, live && isPlain)
  const { submit } = useSubmit(async (field) =>
    amendQuery(place, { resource: field('resource').trim(), type: field('type'), user: field('user'), before: '' }),
  )
  const actions = (
    <form class="filters" onSubmit={submit}>
      {isPlain && (
        <label class="switch">
          <input type="checkbox" checked={live} onChange={() => setLive(!live)} /> Live
        </label>
      )}
      <input name="resource" aria-label="Resource" placeholder="Resource: name or id" defaultValue={resource} />
      <Choice
        label="Type"
        name="type"
        value={type}
        options={{ '': 'Any type', ...Object.fromEntries(TYPES.map((each) => [each, each])) }}
      />
      <Choice
        label="Actor"
        name="user"
        value={user}
        options={{ '': 'By anyone', ...Object.fromEntries(users.toSorted(byLabel).map(({ id, name }) => [id, name])) }}
      />
    </form>
  )
  return (
    <Page title="Events" actions={actions}>
      <Loaded from={load}>
        {({ events, next }) => (
          <>
            <Table
              rows={events}
              empty={isPlain ? 'Nothing has happened yet.' : `No ${next ? 'recent ' : ''}event matches.`}
              columns={{
                Time: ({ time }) => <Time>{time}</Time>,
                Event: ({ type }) => <Badge tone={TONES[type.split('.').at(-1) ?? ''] ?? 'warn'}>{type}</Badge>,
                Resource: (event) => <Subject event={event} />,
                Details: (event) => <Details event={event} />,
                By: ({ actor }) => <Known kind="users" id={actor.user_id} />,
              }}
            />
            {(before || next) && (
              <p class="pager">
                <button type="button" aria-disabled={!before} onClick={() => amendQuery(place, { before: '' })}>
                  Latest
                </button>
                <button type="button" aria-disabled={!next} onClick={() => next && amendQuery(place, { before: next })}>
                  Older
                </button>
              </p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Subject({ event: { resource_type: kind, resource_id: id, before, after } }: { event: BerthEvent }): VNode {
  const { name, cidr } = after ?? before ?? {}
  const subject = { id, name: [name, cidr].find((text): text is string => typeof text === 'string' && text !== '') }
  if (after && kind === 'host') return <HostLink name={subject.name} />
  const section = after && SECTIONS[kind]
  return section ? <Link section={section} to={subject} /> : <Text>{labelOf(subject)}</Text>
}

const LONGEST_VALUE = 160

function shown(value: unknown): string {
  const item = (each: unknown): string =>
    typeof each === 'string' ? each : ((each as { ip_address?: string } | null)?.ip_address ?? toJson(each))
  const text = [value ?? ''].flat().map(item).join(', ') || '(none)'
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text
}

/** What an update changed, or else the addresses of a port. */
function Details({ event: { before, after } }: { event: BerthEvent }): VNode {
  if (before && after) {
    const changed = Object.keys({ ...before, ...after }).filter(
      (field) => !['revision_number', 'updated_at'].includes(field) && toJson(before[field]) !== toJson(after[field]),
    )
    return (
      <Lines>
        {changed.map((field) => (
          <span key={field}>
            <span class="faint">{field}:</span> <Text>{shown(before[field])}</Text> → <Text>{shown(after[field])}</Text>
          </span>
        ))}
      </Lines>
    )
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
