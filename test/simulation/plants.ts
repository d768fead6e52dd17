import type { DynamoDBRecord } from 'aws-lambda'
import type { Answer } from '../../local/engine/transport.ts'
import type { Dice } from './dice.ts'
import type { Rule } from './history.ts'
import { CALM, type Weather } from './weather.ts'

interface Call {
  readonly operation: string
  readonly input
  readonly dice: Dice
  sleep(milliseconds: number): Promise<void>
  pass(input): Promise<Answer>
}

/** A bug, put between Berth and its table to show that the checks would notice it. */
export interface Plant {
  readonly breaks: Rule
  /** Requests to send more of (more still if named again), weather and a number of instances, with which it shows soon. */
  readonly moves?: readonly string[]
  readonly weather?: Partial<Weather>
  readonly instances?: number
  call?(call: Call): Promise<Answer>
  records?(records: DynamoDBRecord[], dice: Dice): DynamoDBRecord[]
}

/** Rewrites each write of a transaction whose key, as `pk sk`, matches. */
function rewriting(keys: RegExp, rewrite: (action: string, write) => object): Plant['call'] {
  return ({ operation, input, pass }) => {
    if (operation !== 'TransactWriteItems') return pass(input)
    const TransactItems = input.TransactItems.map((item) => {
      const [[action, write]] = Object.entries(item)
      const { pk, sk } = write.Item ?? write.Key
      return keys.test(`${pk.S} ${sk.S}`) ? rewrite(action, write) : item
    })
    return pass({ ...input, TransactItems })
  }
}

const ALWAYS = 'attribute_exists(pk) OR attribute_not_exists(pk)'

/** The old condition stays in the text, because DynamoDB refuses a placeholder that is not used. */
function unconditional(action: string, write) {
  const { ConditionExpression: old } = write
  return { [action]: { ...write, ConditionExpression: old && `${ALWAYS} OR ${old}` } }
}

/** A check that always holds keeps the write's place, which cancellation reasons go by. */
function dropped(_: string, { TableName, Item, Key = { pk: Item.pk, sk: Item.sk } }) {
  return { ConditionCheck: { TableName, Key, ConditionExpression: ALWAYS } }
}

const only = (wanted: string, rewrite) => (action: string, write) =>
  action === wanted ? rewrite(action, write) : { [action]: write }

export const PLANTS: Record<string, () => Plant> = {
  'addresses are claimed without a condition': () => ({
    breaks: 'one holder',
    moves: ['createPort', 'createPortOnSubnet', 'deletePort'],
    call: rewriting(/^address#| lane#/, unconditional),
  }),
  'MACs are claimed without a condition': () => ({
    breaks: 'one holder',
    moves: ['changeMac', 'createPort'],
    call: rewriting(/^mac#/, unconditional),
  }),
  'ports are written without a condition': () => ({
    breaks: 'no lost update',
    moves: ['describePort'],
    call: rewriting(/^port#/, unconditional),
  }),
  'guards are not checked': () => ({
    breaks: 'no orphan',
    moves: ['createNetworks', 'createSubnets', 'deleteNetwork', 'deleteSubnet'],
    call: rewriting(/ guard$/, unconditional),
  }),
  'a network that comes back under its id starts at the same epoch': () => ({
    breaks: 'no orphan',
    moves: ['useSheet', 'useSheet', 'useSheet', 'replaceSheet', 'replaceSheet'],
    weather: CALM,
    instances: 12,
    call: rewriting(/^topology#/, (action, write) => {
      const isNew = action === 'Put' && !write.ConditionExpression
      const d = isNew && { S: JSON.stringify({ ...JSON.parse(write.Item.d.S), epoch: 1 }) }
      return { [action]: d ? { ...write, Item: { ...write.Item, d } } : write }
    }),
  }),
  'security groups are joined without their guards': () => ({
    breaks: 'no orphan',
    moves: ['createGroup', 'deleteGroup', 'setGroups', 'setGroups'],
    call: rewriting(/^security_guard#/, only('Update', dropped)),
  }),
  'quota counters are not checked': () => ({
    breaks: 'quota',
    moves: ['setQuotas'],
    call: rewriting(/^usage#/, unconditional),
  }),
  'staged writes are not fenced': () => ({
    breaks: 'settles',
    moves: ['createPorts'],
    async call(call) {
      // The fence only matters to a write that arrives after the sweeper has undone its request.
      const fenced = call.input.TransactItems?.some((item) => item.ConditionCheck?.Key.pk.S.startsWith('bulk#'))
      if (fenced && call.dice.chance(0.5)) await call.sleep(150_000)
      return rewriting(/^bulk#/, only('ConditionCheck', unconditional))(call)
    },
  }),
  'request tokens are left out': () => ({
    breaks: 'at most once',
    moves: ['describePort'],
    weather: { lostAnswer: 0.3 },
    call: ({ input, pass }) => pass({ ...input, ClientRequestToken: undefined }),
  }),
  'idempotency records are not stored': () => ({ breaks: 'at most once', call: rewriting(/^receipt#/, dropped) }),
  'an index row is not written': () => ({
    breaks: 'complete list',
    moves: ['listPorts'],
    call: rewriting(/^port\.name#/, dropped),
  }),
  'a released MAC keeps its claim': () => ({
    breaks: 'true refusal',
    moves: ['changeMac'],
    call: rewriting(/^mac#/, only('Delete', dropped)),
  }),
  'usage is not counted': () => ({
    breaks: 'stored state',
    moves: ['createNetworks'],
    call: rewriting(/^usage#.* network$/, dropped),
  }),
  'staged ports are not marked': () => ({
    breaks: 'all or nothing',
    moves: ['createPorts'],
    call: rewriting(
      /^port#/,
      only('Put', (_, put) => ({ Put: { ...put, Item: { ...put.Item, bulk: undefined } } })),
    ),
  }),
  'a lane that was once in use is remembered so': () => ({
    breaks: 'true refusal',
    moves: ['createPortOnSubnet', 'createPorts', 'deletePort'],
    call: rememberingLanes(),
  }),
  'host reports are read from a cache': () => ({
    breaks: 'binding',
    moves: ['reportHost', 'bindPort'],
    call: caching(/"host#/),
  }),
  'ports are read from a cache': () => ({ breaks: 'true answer', call: caching(/"port#/) }),
  'reads are eventually consistent': () => ({
    breaks: 'consistent read',
    call: ({ operation, input, pass }) => pass(operation === 'Query' ? { ...input, ConsistentRead: false } : input),
  }),
  'hosts are not woken': () => ({
    breaks: 'following',
    moves: ['createPort', 'bindPort'],
    call: rewriting(/^topic_wake#/, only('Put', dropped)),
  }),
  'stream records are lost': () => ({
    breaks: 'feed',
    records: (records, dice) => records.filter(() => !dice.chance(0.02)),
  }),
}

/** Mostly repeats the last answer to the same read. */
function caching(keys: RegExp): Plant['call'] {
  const answers = new Map<string, Answer>()
  return async ({ operation, input, pass, dice }) => {
    const read = operation === 'GetItem' ? JSON.stringify(input) : ''
    if (!keys.test(read)) return pass(input)
    if (answers.has(read) && dice.chance(0.8)) return answers.get(read)
    const answer = await pass(input)
    if (answer.status === 200) answers.set(read, answer)
    return answer
  }
}

/** Reads of several lanes show each as it was when it first held an address. */
function rememberingLanes(): Plant['call'] {
  const lanes = new Map<string, object>()
  const remembered = (item) => {
    if (!item?.sk.S.startsWith('lane#')) return item
    const key = item.pk.S + item.sk.S
    if (!lanes.has(key) && Number(item.n_used.N) > 0) lanes.set(key, item)
    return lanes.get(key) ?? item
  }
  return async ({ operation, input, pass }) => {
    const answer = await pass(input)
    if (answer.status !== 200 || !['BatchGetItem', 'TransactGetItems'].includes(operation)) return answer
    const body = JSON.parse(answer.body)
    if (operation === 'BatchGetItem') body.Responses.berth = body.Responses.berth?.map(remembered)
    else body.Responses = body.Responses.map(({ Item }) => ({ Item: remembered(Item) }))
    return { ...answer, body: JSON.stringify(body) }
  }
}
