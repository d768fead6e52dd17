import fc from 'fast-check'

/** `SEED` chooses the inputs, and `ROUNDS` multiplies their number. */
export const SEED = Number(process.env.SEED ?? 1)
export const ROUNDS = Number(process.env.ROUNDS ?? 1)

/** Names that every JavaScript object answers to. */
export const INHERITED = [
  '__proto__',
  'constructor',
  'prototype',
  'toString',
  'hasOwnProperty',
  'valueOf',
  'toJSON',
  'then',
  'length',
]

const ODD_TEXT = [
  ...['', ' ', '\0', 'a\0b', '\n', 'a\r\nb', '\ud800', 'a\udfffb', '\ufeff', '\u202e', '\uffff', 'İ', '😀'.repeat(128)],
  ...['#', 'a#b', '~', '*', '.', '..', '/', '\\', '%', '%zz', '"', "'", '<a>&', ']]>', '{', '(', '[', ',', '$&'],
  ...['null', 'None', 'true', 'default', 'detail', 'now', 'NaN', '0', '-1', '1.5', '1e9', '0x10', '9'.repeat(30)],
]

const EDGES = [
  ...[
    '0.0.0.0',
    '255.255.255.255',
    '10.0.0.0',
    '10.0.0.1',
    '10.0.0.255',
    '10.0.0.256',
    '010.0.0.7',
    '10.1',
    '224.0.0.1',
  ],
  ...['::', '::1', '::ffff:10.0.0.7', 'fe80::1%eth0', `${'ffff:'.repeat(7)}ffff`],
  ...['0.0.0.0/0', '0.0.0.0/1', '10.0.0.0/8', '10.0.1.1/32', '10.0.1.0/31', '10.0.0.0/33', '10.0.0.0/-1', '10.0.0.0/'],
  ...['::/0', 'fd00::/8', 'fd00::/127', 'fd00::1/128', '255.255.255.252/30', '::ffff:10.0.0.0/120'],
  ...['00:00:00:00:00:00', 'ff:ff:ff:ff:ff:ff', 'FA-16-3E-00-00-01', '00000000-0000-0000-0000-000000000000'],
  ...['0000-01-01', '1970-01-01', '2030-02-30', '9999-12-31T23:59:59-23:59', '2030-01-01T24:61:00+99:99'],
  ...[
    'vlan',
    'flat',
    'gre',
    'slaac',
    'dhcpv6-stateful',
    'network:dhcp',
    'network:floatingip',
    'compute:vnic',
    'user',
    'cert',
  ],
]

const NUMBERS = [
  0,
  -1,
  1,
  2,
  4,
  6,
  0.5,
  31,
  33,
  64,
  129,
  4095,
  65_536,
  2 ** 24,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32,
  2 ** 53,
  -(2 ** 53),
  1e21,
  1e308,
]

/** Text that breaks naive code, no longer than `longest`. */
export function hostileText(longest: number) {
  const long = fc.tuple(
    fc.constantFrom('a', '"', '\x01', '😀', '9', ' ', '(a*)'),
    fc.constantFrom(64, 65, 255, 256, 1025, longest),
  )
  return fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...ODD_TEXT) },
    { weight: 3, arbitrary: fc.constantFrom(...EDGES) },
    { weight: 2, arbitrary: fc.constantFrom(...INHERITED) },
    { weight: 2, arbitrary: long.map(([unit, length]) => unit.repeat(length).slice(0, length)) },
    fc.constantFrom(...NUMBERS).map(String),
    fc.string({ unit: 'binary' }),
  )
}

/** Any JSON value that breaks naive code. */
export const hostileValue = fc.oneof(
  { weight: 6, arbitrary: hostileText(200_000) },
  { weight: 3, arbitrary: fc.constantFrom(...NUMBERS) },
  { weight: 3, arbitrary: fc.constantFrom(null, null, true, false, [], {}, [null], [[]], [{}], ['']) },
  fc
    .tuple(fc.constantFrom(...INHERITED), fc.constantFrom(null, 1, 'x', { polluted: true }))
    .map((entry) => Object.fromEntries([entry])),
  fc.constantFrom(20, 40, 2000).map((depth) => JSON.parse(`${'['.repeat(depth)}${']'.repeat(depth)}`)),
  fc.jsonValue({ maxDepth: 2 }),
)

/** `text` with a few stretches cut out, doubled or replaced. */
export function damaged(text: string, tokens: readonly string[] = []) {
  const insert = fc.oneof(hostileText(5000), fc.constantFrom('', '', ...tokens))
  return fc
    .array(fc.tuple(fc.nat(text.length), fc.integer({ min: -8, max: 8 }), insert), { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(Math.max(0, at + cut)), text),
    )
}
