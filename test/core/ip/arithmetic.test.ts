import { isIP } from 'node:net'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { address, addressHex, formatAddress, parseAddress } from '../../../core/ip/address.ts'
import { eui64, parseMac } from '../../../core/ip/mac.ts'
import { formatPrefix, hostRange, netmask, parsePrefix, prefix, prefixesOf } from '../../../core/ip/prefix.ts'
import { clip, subtract, totalSize, union } from '../../../core/ip/range.ts'

fc.configureGlobal({ seed: 1, numRuns: 300 })

const v4 = fc.bigInt(0n, 2n ** 32n - 1n).map((value) => ({ family: 4 as const, value }))
const sparseGroups = fc.array(fc.oneof(fc.constant(0), fc.nat(0xffff)), { minLength: 8, maxLength: 8 })
const v6 = sparseGroups.map((groups) => ({
  family: 6 as const,
  value: groups.reduce((sum, group) => (sum << 16n) | BigInt(group), 0n),
}))
const range = fc.tuple(fc.bigInt(0n, 60n), fc.bigInt(0n, 12n)).map(([first, more]) => ({ first, last: first + more }))
const ranges = fc.array(range, { maxLength: 6 })

/** The plain model of a set of ranges: its members, listed. */
const members = (set) =>
  [
    ...new Set(
      set.flatMap(({ first, last }) => Array.from({ length: Number(last - first) + 1 }, (_, n) => Number(first) + n)),
    ),
  ].sort((a: number, b: number) => a - b)

describe('addresses', () => {
  test('survive being written and read', () => {
    fc.assert(fc.property(fc.oneof(v4, v6), (each) => void expect(address(formatAddress(each))).toEqual(each)))
  })

  test('are written in IPv6 as a URL would write them', () => {
    fc.assert(
      fc.property(v6, (each) => {
        const long = addressHex(each)
          .replace(/(.{4})(?!$)/g, '$1:')
          .toUpperCase()
        expect(`[${formatAddress(address(long))}]`).toBe(new URL(`http://[${long}]/`).hostname)
      }),
    )
  })

  test('are accepted exactly when Node accepts them', () => {
    const piece = fc.constantFrom(
      '0',
      '1',
      '01',
      '255',
      '256',
      'ffff',
      'fffff',
      'g',
      ':',
      '::',
      '.',
      '1.2.3.4',
      '1:2:3:',
    )
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 9 }), (pieces) => {
        const text = pieces.join('')
        expect([text, parseAddress(text)?.family ?? 0]).toEqual([text, isIP(text)])
      }),
      { numRuns: 20_000 },
    )
  })

  test('sort in hex as they do in value', () => {
    fc.assert(fc.property(v6, v6, (a, b) => addressHex(a) < addressHex(b) === a.value < b.value))
  })

  test.each([
    '192.012.1.1',
    '10.1',
    '0x0a.0.0.1',
    '167772161',
    ' 10.0.0.1',
    '10.0.0.1\n',
    'fe80::1%eth0',
    '::ffff:010.0.0.1',
    '',
  ])('%j is no address', (text) => expect(parseAddress(text)).toBeUndefined())
})

describe('prefixes', () => {
  test('lose their host bits', () => {
    expect(formatPrefix(prefix('10.0.0.5/24'))).toBe('10.0.0.0/24')
    expect(formatPrefix(prefix('2001:DB8:0:0::1/64'))).toBe('2001:db8::/64')
    expect(formatAddress(netmask(prefix('10.0.0.0/22')))).toBe('255.255.252.0')
  })

  test.each(['10.0.0.0', '10.0.0.0/33', '10.0.0.0/08', '10.0.0.0/-1', '::/129', '10.0/8', '10.0.0.0/8/8'])(
    '%j is no prefix',
    (text) => expect(parsePrefix(text)).toBeUndefined(),
  )

  test.each([
    ['10.0.0.0/24', 254n],
    ['10.0.0.0/31', 2n],
    ['10.0.0.0/32', 1n],
    ['2001:db8::/64', 2n ** 64n - 1n],
  ])('%s has %d host addresses', (cidr, count) => expect(totalSize([hostRange(prefix(cidr))])).toBe(count))

  test('cover a range exactly, and no two of them could be one', () => {
    fc.assert(
      fc.property(range, (each) => {
        const blocks = prefixesOf(4, each)
        expect(members(blocks)).toEqual(members([each]))
        expect(totalSize(blocks)).toBe(totalSize([each]))
        const parents = blocks.map((block) =>
          formatPrefix(prefix(`${formatPrefix(block).split('/')[0]}/${block.length - 1}`)),
        )
        expect(new Set(parents).size).toBe(blocks.length)
      }),
    )
  })
})

describe('sets of ranges', () => {
  test('a union holds the same members, in ranges that do not touch', () => {
    fc.assert(
      fc.property(ranges, (given) => {
        const set = union(given)
        expect(members(set)).toEqual(members(given))
        expect(set.every((each, n) => n === 0 || each.first > set[n - 1].last + 1n)).toBe(true)
      }),
    )
  })

  test('subtracting and clipping agree with filtering the members', () => {
    fc.assert(
      fc.property(ranges, ranges, range, (a, b, bounds) => {
        expect(members(subtract(union(a), union(b)))).toEqual(members(a).filter((n) => !members(b).includes(n)))
        expect(members(clip(union(a), bounds))).toEqual(members(a).filter((n) => members([bounds]).includes(n)))
      }),
    )
  })
})

describe('MACs', () => {
  test.each(['FA-16-3E-00-00-AB', 'fa:16:3e:00:00:ab', 'fa16.3e00.00ab'])('%s has one spelling', (text) =>
    expect(parseMac(text)).toBe('fa:16:3e:00:00:ab'),
  )

  test.each(['00:00:00:00:00:00', 'ff:ff:ff:ff:ff:ff', 'fa:16-3e:00:00:ab', 'fa:16:3e:00:00'])(
    '%s is refused',
    (text) => expect(parseMac(text)).toBeUndefined(),
  )

  test('give the address that a machine would give itself', () => {
    expect(formatAddress(eui64(prefix('2001:db8::/64'), 'fa:16:3e:12:34:56'))).toBe('2001:db8::f816:3eff:fe12:3456')
  })
})
