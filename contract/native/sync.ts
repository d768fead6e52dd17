import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { described, optionalText, text } from '../values.ts'
import type { BoundPort, EnforcedGroup } from './bound-ports.ts'
import type { DhcpLease, DhcpServer, HostDhcp } from './dhcp.ts'
import { HostName, HostReportSchema, type TunnelPeer } from './hosts.ts'
import type { PlumbedSegment, Plumbing } from './plumbing.ts'
import type { Storage, StorageExport } from './storage.ts'

/** What the entries of each type of topic hold. Signals have no entries, and are not listed. */
export interface TopicValues {
  dhcp: Omit<DhcpServer, 'leases_version'>
  leases: DhcpLease
  metadata: NonNullable<HostDhcp['metadata']>
  peers: TunnelPeer
  plumbing: Omit<Plumbing, 'host'>
  floating: NonNullable<PlumbedSegment['gateway']>['floating'][number]
  storage: Omit<Storage, 'host'> & { backends?: string[] }
  exports: StorageExport
  ports: BoundPort
  rules: EnforcedGroup
  members: { addresses: string[] }
}

/** Of one request. The problems fit in one item however they are spelt. */
export const SYNC_LIMITS = { topics: 200, ids: 2000, problems: 100, unit: 128, reason: 400 } as const

function list<S extends v.GenericSchema>(
  item: S,
  most: number,
): v.GenericSchema<v.InferInput<S>[], v.InferOutput<S>[]> {
  return v.pipe(v.array(item, 'must be a list'), v.maxLength(most, `must have at most ${most} items`)) as never
}

const topicName = described(text(320), '`TYPE/KEY`, as in `dhcp/h1`.')
const cursor = text(320)

const QuestionSchema = v.strictObject({
  name: topicName,
  cursor: described(v.nullish(cursor), 'From the last update. Without it the topic is read from the start.'),
  ids: described(v.optional(list(text(255), SYNC_LIMITS.ids)), 'Entries to read again.'),
})

const RequestSchema = v.strictObject({
  host: described(v.optional(HostReportSchema), 'With it the request is a heartbeat, and is told of watched topics.'),
  problems: described(
    v.optional(
      list(v.strictObject({ unit: text(SYNC_LIMITS.unit), reason: text(SYNC_LIMITS.reason) }), SYNC_LIMITS.problems),
    ),
    'All that fails on the host. It counts only beside `host`. Left out, what is on record stays.',
  ),
  topics: v.optional(
    v.pipe(
      list(QuestionSchema, SYNC_LIMITS.topics),
      v.check(
        (topics) => topics.reduce((sum, { ids = [] }) => sum + ids.length, 0) <= SYNC_LIMITS.ids,
        `must name at most ${SYNC_LIMITS.ids} ids in all`,
      ),
    ),
  ),
  watch: described(v.optional(v.boolean('must be true or false')), "Leaves watches. Only for the host's one agent."),
  dropped: described(
    v.optional(list(v.strictObject({ name: topicName, cursor }), SYNC_LIMITS.topics)),
    'Topics that the host no longer follows, each with the `from` of the update that it was sent.',
  ),
  task_types: described(v.optional(list(text(255), 20)), 'The tasks of which the host wants to hear.'),
})

const EntrySchema = v.object({
  id: v.string(),
  value: described(v.unknown(), 'Null while the entry has nothing to show.'),
  follows: described(v.optional(v.array(v.string())), 'Topics to follow too.'),
  depends_on: described(v.optional(v.array(v.string())), 'Topics to follow, and on whose change to read this again.'),
})

const about = {
  name: v.string(),
  from: described(optionalText, 'The cursor that this answers. A host that stands elsewhere must ask for itself.'),
}

const UpdateSchema = v.union([
  v.object({
    ...about,
    state: v.literal('read'),
    cursor: v.string(),
    reset: described(v.boolean(), "These entries begin a full read, which replaces the host's copy when it ends."),
    more: described(v.boolean(), 'Ask again at once.'),
    entries: v.array(EntrySchema),
    deleted: v.array(v.string()),
    unsent: described(v.array(v.string()), 'Entries that changed and did not fit. Ask for them in `ids`.'),
    depends_on: described(v.array(v.string()), 'Topics to follow, and on whose change to read all of this again.'),
    watched_seconds: described(v.number(), 'For this long the topic can be left out of requests.'),
  }),
  v.object({ ...about, state: described(v.literal('gone'), 'It does not exist, or is not for this host.') }),
  v.object({ ...about, state: described(v.literal('deferred'), 'The answer was full. Ask again at once.') }),
  v.object({ ...about, state: v.literal('failed'), reason: v.string() }),
])

const AnswerSchema = v.object({
  generation: described(v.string(), 'When it changes Berth has been restored, and every cursor and watch is void.'),
  heartbeat_seconds: described(v.number(), 'The longest pause before the next heartbeat.'),
  tasks: described(v.boolean(), 'Whether a task of `task_types` can be claimed.'),
  topics: described(v.array(UpdateSchema), 'Empty when nothing has changed.'),
})

export type SyncRequest = v.InferInput<typeof RequestSchema>
export type SyncAnswer = v.InferOutput<typeof AnswerSchema>
export type TopicUpdate = v.InferOutput<typeof UpdateSchema>
export type TopicEntry = v.InferOutput<typeof EntrySchema>

export const syncRoutes = {
  'POST /hosts/:name/sync': {
    summary: 'Report a host and its health, and get what has changed in the topics that it follows',
    params: v.object({ name: HostName }),
    body: RequestSchema,
    answer: AnswerSchema,
  },
} satisfies Routes
