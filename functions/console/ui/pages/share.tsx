import type { VNode } from 'preact'
import { useApi } from '../api.ts'
import { count, labelOf } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, type Place } from '../location.ts'
import * as manila from '../manila.ts'
import { Rename } from '../parts/dialog.tsx'
import { Facts, Loaded, Page, Section } from '../parts/frame.tsx'
import { Exports } from '../parts/shares.tsx'
import { Table } from '../parts/table.tsx'
import { Known, Link, Status, Text, Time } from '../parts/text.tsx'

export function SharePage({ id }: Place): VNode {
  const api = useApi()
  const load = useLoad(() => Promise.all([manila.getShare(api, id), manila.listMessages(api, id)]), [id])
  return (
    <Loaded from={load}>
      {([share, messages]) => (
        <Page
          title={labelOf(share)}
          trail={<a href={href('shares')}>Shares</a>}
          badges={<Status of={share} />}
          actions={api.mayChange(share) && <Rename of={share} save={(labels) => manila.renameShare(api, id, labels)} />}
        >
          <Facts
            of={{
              Description: Boolean(share.description) && <Text>{share.description}</Text>,
              Size: `${count(share.size)} GiB, ${share.share_proto}`,
              Type: <Text>{share.share_type_name}</Text>,
              'Share network':
                share.share_network_id && api.owns(share) ? (
                  <Link section="shares" to={{ id: share.share_network_id }} />
                ) : (
                  false
                ),
              'Back end': api.admin && <Text>{share.host}</Text>,
              Project: <Known kind="projects" id={share.project_id} />,
              Public: share.is_public ? 'yes' : 'no',
              ID: <span class="code">{share.id}</span>,
            }}
          />
          <Section title="Export locations">
            <Exports id={id} />
          </Section>
          {messages.length > 0 && (
            <Section title="Messages">
              <Table
                rows={messages}
                empty="None."
                // Manila's times are in UTC, and do not say so.
                columns={{
                  Time: (each) => <Time>{`${each.created_at}Z`}</Time>,
                  Message: (each) => <Text>{each.user_message}</Text>,
                }}
              />
            </Section>
          )}
        </Page>
      )}
    </Loaded>
  )
}
