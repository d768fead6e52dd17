import fc from 'fast-check'
import { VERSION_HEADER } from '../../../contract/manila/microversions.ts'
import { writeXml } from '../../../functions/services/xml.ts'
import type { Request } from '../access/deployment.ts'
import { damaged, hostileText, hostileValue, INHERITED } from './values.ts'

/** API Gateway and Node both refuse a much longer URL or header before Berth sees it. */
const urlText = hostileText(3000)

const PARAMETERS = [
  ...['limit', 'marker', 'offset', 'after', 'at', 'page_reverse', 'sort_key', 'sort_dir', 'fields', 'with_count'],
  ...['id', 'name', 'name~', 'type', 'host', 'tags', 'cidr', 'fixed_ips', 'metadata', 'extra_specs', 'created_since'],
  ...['project_id', 'network_id', 'resource_id', 'all_tenants', 'is_public', 'enabled', 'user.id', ...INHERITED],
]

const HEADERS = {
  'X-Auth-Token': [''],
  'X-Subject-Token': [''],
  'Idempotency-Key': [''],
  'If-Match': ['', 'revision_number='],
  'Content-Type': ['', 'application/xml;'],
  Accept: ['', 'application/xml;q='],
  [VERSION_HEADER]: ['', '2.'],
}

const XML_TOKENS = [
  '<',
  '>',
  '&#0;',
  '&#xd800;',
  '&x;',
  '<![CDATA[',
  '<!--',
  '<?',
  ' nil="true"',
  '<__proto__/>',
  '<a>'.repeat(20),
  '<!DOCTYPE a [<!ENTITY x "y">]>',
]

/** Also writes a lone surrogate, as the bytes that are not UTF-8. */
const escaped = (text: string) =>
  [...text].map((one) => (one.isWellFormed() ? encodeURIComponent(one) : '%ED%A0%80')).join('')

const inUrl = (ids: string[]) =>
  fc.oneof(
    { weight: 6, arbitrary: urlText.map(escaped) },
    { weight: 2, arbitrary: fc.constantFrom(...ids) },
    fc.constantFrom('%', '%e0%a4', '%c0%af', '%2', '%252F'),
  )

/** The paths to every value in a JSON value, itself included. */
function placesIn(value, place = []) {
  const inner = typeof value === 'object' && value ? Object.entries(value) : []
  return [place, ...inner.flatMap(([key, child]) => placesIn(child, [...place, key]))]
}

function edited(value, [key, ...rest], edit) {
  if (key === undefined) return edit(value)
  const child = edited(value[key], rest, edit)
  return Array.isArray(value) ? value.with(Number(key), child) : { ...value, [key]: child }
}

/** The nth of many values that are like this one, but differ. */
function varied(value, n: number) {
  if (typeof value === 'string')
    return /^[\da-f-]{36}$/.test(value)
      ? value
      : value.replace(/^\d+\.\d+|$/, (start) => (start ? `${11 + (n >> 8)}.${n & 255}` : `${n}`))
  if (typeof value !== 'object' || !value || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, varied(child, n)]))
}

function bodies(body, ids: string[]) {
  const edits = (old) => {
    const own = []
    if (typeof old === 'string') own.push(damaged(old), hostileText(200_000))
    if (Array.isArray(old)) {
      own.push(fc.constantFrom(2, 101, 1100).map((length) => Array.from({ length }, (_, n) => varied(old[0], n))))
      own.push(fc.constant([...old, ...old]))
    } else if (typeof old === 'object' && old) {
      own.push(
        fc
          .tuple(
            fc.oneof(fc.constantFrom(...INHERITED), hostileText(200_000)),
            fc.oneof(fc.constant('x'), hostileValue),
          )
          .map(([key, value]) => ({ ...old, [key]: value })),
      )
    }
    return fc.oneof(
      { weight: 4, arbitrary: hostileValue },
      fc.constantFrom(undefined),
      fc.constantFrom(...ids),
      ...own.map((arbitrary) => ({ weight: 2, arbitrary })),
    )
  }
  const at = (place) => place.reduce((value, key) => value[key], body)
  return fc
    .constantFrom(...placesIn(body))
    .chain((place) => edits(at(place)).map((value) => JSON.stringify(edited(body, place, () => value)) ?? ''))
}

/** Requests that differ from a valid one in one place. `ids` are real, but mostly of the wrong kind. */
export function mutations(request: Request, ids: string[]): fc.Arbitrary<Request> {
  const [path, query = ''] = request.path.split('?')
  const parts = path.split('/')
  const variable = parts.flatMap((part, n) =>
    n > 2 && (n === parts.length - 1 || (/\d/.test(part) && !part.startsWith('v'))) ? n : [],
  )
  const parameter = fc.constantFrom(
    ...PARAMETERS,
    ...[...new URLSearchParams(query).keys()].flatMap((name) => Array(5).fill(name)),
  )
  const header = fc.constantFrom(
    ...Object.entries(HEADERS).flatMap(([name, starts]) => starts.map((start) => [name, start])),
  )

  const ways: [number, fc.Arbitrary<Partial<Request>>][] = [
    [
      request.method === 'GET' ? 4 : 1,
      fc
        .tuple(parameter, inUrl(ids), fc.constantFrom('', '', '&limit=1', '&sort_dir=asc'))
        .map(([name, value, more]) => {
          const others = query.split('&').filter((pair) => pair && !pair.startsWith(`${name}=`))
          return { path: `${path}?${[...others, `${name}=${value}${more}`].join('&')}` }
        }),
    ],
    [
      1,
      fc.tuple(header, urlText).map(([[name, start], text]) => ({
        headers: { ...request.headers, [name]: start + text.replace(/[^\x20-\xff]/g, '\xff') },
      })),
    ],
  ]
  if (variable.length > 0) {
    const paths = fc.tuple(fc.constantFrom(...variable), inUrl(ids))
    ways.push([2, paths.map(([n, part]) => ({ path: `${parts.with(n, part).join('/')}?${query}` }))])
  }
  if (path.startsWith('/share')) {
    ways.push([1, fc.nat(80).map((minor) => ({ headers: { [VERSION_HEADER]: `2.${minor}` } }))])
  }
  if (request.body !== undefined) {
    ways.push([8 + placesIn(request.body).length, bodies(request.body, ids).map((body) => ({ body }))])
    ways.push([1, damaged(JSON.stringify(request.body), ['1e999', '-0', '\\u', '\\']).map((body) => ({ body }))])
    if (path.startsWith('/services')) {
      const headers = { 'Content-Type': 'application/xml' }
      ways.push([6, damaged(writeXml(request.body), XML_TOKENS).map((body) => ({ body, headers }))])
    }
  }
  return fc
    .oneof(...ways.map(([weight, arbitrary]) => ({ weight, arbitrary })))
    .map((change) => ({ ...request, ...change }))
}
