import type { VNode } from 'preact'
import { useLoad, usePolling } from '../load.ts'
import { Loaded, Page, Section } from '../parts/frame.tsx'
import { Replay, RetryTask } from '../parts/repairs.tsx'
import { Table } from '../parts/table.tsx'
import { HostLink, Status, Text, Time } from '../parts/text.tsx'

export function TasksPage(): VNode {
  const load = useLoad((api) => Promise.all([api.tasks.list(), api.events.deadLetters()]), [])
  usePolling(load)
  return (
    <Page title="Tasks">
      <Loaded from={load}>
        {([tasks, letters]) => (
          <>
            <Section title="Unfinished work">
              <Table
                rows={tasks
                  .filter(({ id }) => !letters.some((letter) => letter.id === id))
                  .sort((a, b) => Number(b.state === 'failed') - Number(a.state === 'failed'))}
                empty="All work is done."
                columns={{
                  Task: ({ type }) => <Text>{type}</Text>,
                  Subject: ({ subject }) => <bdi class="code">{subject}</bdi>,
                  State: ({ state }) => <Status of={{ status: state }} />,
                  Attempts: ({ attempts }) => attempts,
                  Host: ({ host }) => <HostLink name={host} />,
                  'Last error': (task) => <Text>{task.last_error}</Text>,
                  Action: ({ id, type, state }) => state === 'failed' && <RetryTask id={id} label={type} />,
                }}
              />
            </Section>
            <Section title="Dead letters">
              <Table
                rows={letters}
                empty="Every event has been delivered."
                columns={{
                  For: ({ consumer }) => <Text>{consumer}</Text>,
                  Why: ({ error }) => <Text>{error}</Text>,
                  Since: (letter) => <Time>{letter.created_at}</Time>,
                  Action: ({ id, consumer }) => <Replay id={id} label={consumer} />,
                }}
              />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  )
}
