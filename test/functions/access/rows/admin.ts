import { ADMINS, under } from '../row.ts'

const row = under('/v1')

const PAUSE = '/pauses/a-pause-of-this-test'
const SNAPSHOT = '/snapshots/a-snapshot-of-this-test'
const RESTORE = `/restores/${'c'.repeat(64)}`
const key = { pk: 'network.name#nothing', sk: 'nothing' }
const witnesses = [key]

const paused = { given: (site) => site.must(site.caller('admin'), `PUT /v1${PAUSE}`) }
const begun = { given: (site) => site.must(site.caller('admin'), `PUT /v1${SNAPSHOT}`) }
// A restore is for an empty deployment, so here even an admin gets no further than a conflict.
const populated = { status: 409 }

export const rows = [
  row('GET /check/rows', ADMINS),
  row('POST /check/confirmations', ADMINS, { findings: [{ witnesses }] }),
  row('POST /check/repairs', ADMINS, { findings: [{ witnesses, repair: [key] }] }),
  row(`PUT ${PAUSE}`, ADMINS),
  row(`GET ${PAUSE}/rows`, ADMINS, undefined, { ...paused, dumpsSecrets: true }),
  row(`DELETE ${PAUSE}`, ADMINS, undefined, paused),
  row(`PUT ${SNAPSHOT}`, ADMINS),
  row(`GET ${SNAPSHOT}/rows`, ADMINS, undefined, { ...begun, dumpsSecrets: true }),
  row(`POST ${SNAPSHOT}/changes`, ADMINS, { entries: ['aa'], unread: [key] }, { ...begun, dumpsSecrets: true }),
  row(`DELETE ${SNAPSHOT}`, ADMINS, undefined, begun),
  row(`PUT ${RESTORE}`, ADMINS, { format: 1 }, populated),
  row(`PUT ${RESTORE}/rows`, ADMINS, { offset: 0, rows: [{ ...key, data: '"nothing"' }] }, populated),
  row(`PUT ${RESTORE}/end`, ADMINS, { total: 0, taken_at: 0, rows: [] }, populated),
]
