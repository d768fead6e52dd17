import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { ApiError } from '../../../../client/errors.ts'
import type { Filters, ListPage, Port } from '../../../../client/networks.ts'
import { type Api, useApi } from '../api.ts'
import { findPorts, readingOf } from '../find.ts'
import { count, counted } from '../format.ts'
import { useLoad, useSubmit } from '../load.ts'
import { amendQuery, type Place } from '../location.ts'
import { Choice, Loaded, Section } from './frame.tsx'
import { type Columns, Table } from './table.tsx'
import { Badge, HostLink, Known, Lines, Link, Lookup, Status, Text } from './text.tsx'

const PER_PAGE = 25

/** Berth reads all the ports of a list to sort it. */
const MOST_SORTED = 5000

const ORDERS = {
  '': 'Unsorted',
  name: 'Name, A to Z',
  '-name': 'Name, Z to A',
  '-created_at': 'Newest first',
  created_at: 'Oldest first',
  status: 'Status',
  device_owner: 'Used by',
  mac_address: 'MAC',
}

export function usePortColumns(): Columns<Port> {
  const { admin } = useApi()
  return {
    Port: (port) => <Link section="ports" to={port} />,
    Status: (port) => <Status of={port} />,
    Addresses: ({ fixed_ips: ips, ip_allocation: allocation }) =>
      ips.length === 0 && allocation === 'deferred' ? (
        <Badge tone="warn">deferred</Badge>
      ) : (
        <Lines>
          {ips.map((ip) => (
            <Lookup key={ip.ip_address}>{ip.ip_address}</Lookup>
          ))}
        </Lines>
      ),
    MAC: (port) => <span class="code">{port.mac_address}</span>,
    'Used by': (port) => <Text>{port.device_owner}</Text>,
    Host: admin && ((port) => <HostLink name={port['binding:host_id']} />),
    Project: admin && ((port) => <Known kind="projects" id={port.project_id} />),
  }
}

interface Props {
  place: Place
  filters: Filters & { readonly network_id?: string }
  /** How many there are, if the caller may count them. */
  total?(api: Api): Promise<number>
  empty: string
}

/** The state of the table. It is kept in the page's address. */
interface View {
  readonly find: string
  readonly status: string
  readonly sort: string
  /** The marker of each page up to this one. */
  readonly after: readonly string[]
}

interface Shown extends ListPage<Port> {
  readonly total?: number
  /** The text matches more ports than were looked at. */
  readonly cut?: boolean
}

async function read(
  api: Api,
  { filters, total: countAll }: Props,
  { find, status, sort, after }: View,
): Promise<Shown> {
  const [all, found] = await Promise.all([
    countAll?.(api),
    find ? findPorts(api, readingOf(find), filters.network_id) : undefined,
  ])
  if (found?.ports.length === 0) return { items: [], next: undefined, cut: found.more }
  if (sort && !found && (all ?? 0) > MOST_SORTED) {
    throw new Error(`${count(all ?? 0)} ports are too many to sort. Filter them, or sort those of one subnet.`)
  }
  const order = sort ? { sort_key: sort.replace('-', ''), sort_dir: sort.startsWith('-') ? 'desc' : 'asc' } : {}
  const query = {
    ...filters,
    ...order,
    id: found?.ports.map(({ id }) => id),
    status: status || undefined,
    limit: PER_PAGE,
  }
  return { ...(await pageAfter(api, query, after)), total: find || status ? undefined : all, cut: found?.more }
}

/** If the port that ended the page before has been deleted, that page is read again to see where it ends now. */
async function pageAfter(api: Api, query: Filters, after: readonly string[]): Promise<ListPage<Port>> {
  try {
    return await api.ports.page({ ...query, marker: after.at(-1) })
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 404 || after.length === 0) throw error
    const { items } = await pageAfter(api, query, after.slice(0, -1))
    const last = items.findLast(({ id }) => query.sort_key !== undefined || id < (after.at(-1) ?? ''))
    return api.ports.page({ ...query, marker: last?.id })
  }
}

/** The ports that match, a page at a time. */
export function Ports(props: Props): VNode {
  const { place, filters, empty } = props
  const [find = '', status = '', sort = '', trail] = ['find', 'status', 'sort', 'after'].map(
    (name) => place.query.get(name) ?? '',
  )
  const after = trail ? trail.split(',') : []
  const view = { find, status, sort, after }
  const page = useLoad((api) => read(api, props, view), [filters, view])
  const columns = usePortColumns()
  const { submit } = useSubmit(async (field) =>
    amendQuery(place, { find: field('find').trim(), status: field('status'), sort: field('sort'), after: '' }),
  )
  const form = useRef<HTMLFormElement>(null)
  const isReturn = useRef(Boolean(find || status || sort || trail))
  useEffect(() => {
    if (!page.data || !isReturn.current) return
    form.current?.scrollIntoView()
    isReturn.current = false
  }, [page.data])
  /** The markers of a stale page lead to the wrong place. */
  const turnTo = (label: string, markers: readonly string[] | undefined): VNode => {
    const target = page.stale ? undefined : markers
    return (
      <button
        type="button"
        aria-disabled={!target}
        onClick={() => target && amendQuery(place, { after: target.join() })}
      >
        {label}
      </button>
    )
  }
  const controls = (
    <form ref={form} class="filters" onSubmit={submit}>
      <input name="find" aria-label="Filter ports" placeholder="Name, address or MAC" defaultValue={find} />
      <Choice
        label="Port status"
        name="status"
        value={status}
        options={{ '': 'Any status', ACTIVE: 'Active', DOWN: 'Down' }}
      />
      <Choice label="Sort ports" name="sort" value={sort} options={ORDERS} />
    </form>
  )
  return (
    <Section title="Ports" actions={controls}>
      <Loaded from={page}>
        {({ items, next, total, cut }) => (
          <>
            <Table
              rows={items}
              columns={columns}
              empty={after.length > 0 ? 'There are no more.' : find || status ? 'No port matches.' : empty}
            />
            {cut && <p class="faint">More ports may match. Type more of the name.</p>}
            <p class="pager">
              <span class="faint">
                {rangeOf(after.length * PER_PAGE, items.length, next ? total : after.length * PER_PAGE + items.length)}
              </span>
              {(next || after.length > 0) && (
                <>
                  {turnTo('Previous', after.length > 0 ? after.slice(0, -1) : undefined)}
                  {turnTo('Next', next ? [...after, next] : undefined)}
                </>
              )}
            </p>
          </>
        )}
      </Loaded>
    </Section>
  )
}

function rangeOf(before: number, shown: number, total: number | undefined): string {
  if (shown === 0) return ''
  if (shown === total) return counted(total, 'port')
  return `${count(before + 1)}–${count(before + shown)} of ${total === undefined ? `at least ${count(before + shown)}` : count(total)}`
}
