import type { VNode } from 'preact'
import type { Concern } from '../../../../client/status.ts'
import { count, counted, shortId } from '../format.ts'
import { useLoad, usePolling } from '../load.ts'
import { href } from '../location.ts'
import { Empty, Facts, Loaded, Page, Section } from '../parts/frame.tsx'
import { Replay, RetryServer } from '../parts/repairs.tsx'
import { Table } from '../parts/table.tsx'
import { HostLink, Link, Text, Time } from '../parts/text.tsx'

/** The status reads every host and subnet. */
const LOOK_EVERY_MS = 30_000

const TITLES: Readonly<Record<Concern['kind'], string>> = {
  background: 'Background work',
  host: 'Silent or failing hosts',
  segment: 'Racks nearly full',
  network: 'Networks nearly full',
  share_service: 'Share back ends',
  share_server: 'Share servers in error',
  share: 'Shares in error',
  task: 'Failed tasks',
  dead_letter: 'Dead letters',
  webhook: 'Failing webhooks',
}

export function OverviewPage(): VNode {
  const load = useLoad((api) => api.status.get(), [])
  usePolling(load, true, LOOK_EVERY_MS)
  return (
    <Page title="Overview">
      <Loaded from={load}>
        {({ concerns, omitted, hosts, unmeasured_subnets: unmeasured }) => (
          <>
            <Facts
              of={{
                'Healthy hosts': count(hosts.healthy),
                Failing: count(hosts.failing),
                Silent: count(hosts.silent),
                'Without an agent': count(hosts.unwatched),
              }}
            />
            {concerns.length === 0 && (
              <Section title="Needs attention">
                <Empty>Nothing needs attention.</Empty>
              </Section>
            )}
            {Object.entries(TITLES).map(([kind, title]) => (
              <Concerns
                key={kind}
                title={title}
                rows={concerns.filter((each) => each.kind === kind)}
                omitted={omitted[kind]}
              />
            ))}
            {unmeasured > 0 && (
              <p class="caution">
                There was no time to measure {counted(unmeasured, 'subnet')}. The next look goes on with them.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  )
}

function Concerns({
  title,
  rows,
  omitted,
}: {
  title: string
  rows: readonly Concern[]
  omitted?: number
}): VNode | null {
  const kind = rows[0]?.kind
  if (!kind) return null
  return (
    <Section title={title}>
      <Table
        rows={rows.map((concern) => ({ concern }))}
        step={10}
        empty="None."
        columns={{
          What: ({ concern }) => <Subject {...concern} />,
          Why: ({ concern }) => <Text>{concern.message}</Text>,
          Since: rows.some(({ since }) => since) && (({ concern: { since } }) => since && <Time>{since}</Time>),
          Action:
            (kind === 'share_server' && (({ concern }) => <RetryServer id={concern.id} />)) ||
            (kind === 'dead_letter' && (({ concern }) => <Replay id={concern.id} label={concern.name} />)),
        }}
      />
      {omitted && <p class="faint">There are {count(omitted)} more.</p>}
    </Section>
  )
}

function Subject({ kind, id, name, network_id: networkId }: Concern): VNode {
  if (networkId) return <Link section="networks" to={{ id: networkId, name }} />
  if (kind === 'host') return <HostLink name={name} />
  if (kind === 'share') return <Link section="share" to={{ id, name }} />
  if (kind === 'share_server') return <span class="code">{shortId(id)}</span>
  if (kind !== 'task' && kind !== 'dead_letter') return <Text>{name}</Text>
  return (
    <a href={href('tasks')}>
      <Text>{name}</Text>
    </a>
  )
}
