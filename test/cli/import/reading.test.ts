import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decodeSaved } from '../../../cli/import/files/decode.ts'
import { readFiles } from '../../../cli/import/files/read.ts'
import { Progress } from '../../../cli/progress.ts'
import { saved, short } from './fixtures.ts'

async function read(content: string | Buffer) {
  const { rows, findings } = await readFiles(saved({ 'a.csv': content }))
  const faults = findings.faults.map(({ where, cause }) => short(`${where}: ${cause}`))
  return { rows: rows.map(({ where, ...row }) => row), faults }
}

const CLEAN = 'address,hostname,description\n10.0.0.5/24,db,Café “5 €”\n10.0.0.6/24,web,\n'
const WINDOWS = Buffer.from(CLEAN.replace('“', '\x93').replace('”', '\x94').replace('€', '\x80'), 'latin1')

test.each<[string, string | Buffer]>([
  ['a byte order mark', `\ufeff${CLEAN}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
  ['big-endian UTF-16 without a mark', Buffer.from(CLEAN, 'utf16le').swap16()],
  ['Windows-1252', WINDOWS],
  ['semicolons, also at the end', CLEAN.replaceAll(',', ';').replaceAll('\n', ';\r\n')],
  ['a separator line', `sep=|\n${CLEAN.replaceAll(',', '|')}`],
  ['old Mac line ends', CLEAN.replaceAll('\n', '\r')],
  ['a title and blank rows', `Addresses\nExported in May,,\n,,\n${CLEAN.replaceAll('\n', '\n\n')}`],
  ['quotes and spaces', CLEAN.replace(/[^,\n]+/g, ' "$&" ')],
  ['other headings', CLEAN.replace('address,hostname,description', 'IP Address,DNS_NAME,Description\u00a0')],
  ['a repeated header', CLEAN.replace('10.0.0.6', 'address,hostname,description\n10.0.0.6')],
  ['netmasks', CLEAN.replaceAll('/24', ' 255.255.255.0')],
  ['decimal addresses', 'ip_addr,mask,hostname,description\n167772165,24,db,Café “5 €”\n167772166,24,web,\n'],
])('a file with %s reads like a clean one', async (_, content) => {
  expect((await read(CLEAN)).rows).toMatchObject([{ name: 'db', description: 'Café “5 €”' }, { name: 'web' }])
  expect(await read(content)).toEqual(await read(CLEAN))
})

test.each<[string | Buffer, string]>([
  ['', 'a.csv: It is empty.'],
  ['10.0.0.1,db\n', 'a.csv: It has no header'],
  [Buffer.from('d0cf11e0a1b1', 'hex'), 'a.csv: It cannot be read as a workbook'],
  [Buffer.concat([Buffer.from(CLEAN), WINDOWS]), 'a.csv: Its encoding is mixed'],
  [Buffer.from(`\ufeff${CLEAN}`, 'utf16le').subarray(0, -1), 'a.csv: Its encoding is mixed or unknown'],
  [Buffer.from('\ufeffip\n\ud83d\n', 'utf16le'), 'a.csv: Its encoding is mixed or unknown'],
  ['ip,ip\n10.0.0.1,10.0.0.2', "a.csv: It has the column 'ip' twice"],
  ['ip,note\r\n10.0.0.1,"two\r\nlines"\r\n\r\n10.0.0.256,x', "a.csv:5: '10.0.0.256' is not an IP address"],
  ['ip\n1.67772E+08', 'A spreadsheet has rounded it'],
  ['ip\n010.0.0.1', 'leading zeros'],
  ['ip,mask\n10.0.0.1,255.0.255.0', 'is not an IPv4 mask'],
  ['ip,mac\n10.0.0.1,12:34', "a.csv:2: '12:34' is not a machine's MAC"],
  ['ip,subnet\n10.0.1.1,10.0.0.0/24', 'lies outside its subnet'],
  ['ip,name\n10.0.0.1,a,b', 'a.csv:2: It has 3 cells'],
  ['ip,name\n10.0.0.1,"a\n10.0.0.2,b', 'a.csv:2: Its double quotes do not pair up'],
  ['ip,name\n10.0.0.1,"a\n10.0.0.2,b"', 'a.csv:2: A double quote opens here'],
  ['prefix\n10.0.0.5/24', 'The prefix is 10.0.0.0/24'],
  ['start_address,end_address\n10.0.0.9,10.0.0.1', 'Its end must follow its start'],
])('what cannot be read is named: %#', async (content, fault) => {
  expect((await read(content)).faults).toEqual([expect.stringContaining(fault)])
})

test.each([
  ['begins like an image', 'BMC,ip,name\nx,10.0.0.5,Café\n'],
  ['has its first accent after 300 KB', `ip,name\n${'\n'.repeat(300_000)}10.0.0.5,Café\n`],
  ['is nearly all digits', `ip\n${'10.45.67.89\n'.repeat(500)}`],
  ['ends with Ctrl-Z', 'ip,name\n10.0.0.5,Café\n\x1a'],
  ['is tiny, and holds ESC and Ctrl-Z', 'ip\x1b\x1b\x1b\né\x1a'],
  ['holds terminal colours', 'ip,name\n10.0.0.5,\x1b[31mCafé\x1b(B\n'],
])('a file that %s is decoded rightly in every encoding', (_, text) => {
  for (const encoding of ['utf8', 'latin1', 'utf16le'] as const) {
    expect(decodeSaved(Buffer.from(text, encoding)).text).toBe(text.replace('\x1a', ''))
  }
})

test('any text reads back as it was saved, and only Windows-1252 is noted as a guess', () => {
  const textOf = (units: string) => fc.string({ unit: fc.constantFrom(...units) }).map((body) => `ip${body}\n`)
  const latin = 'a1,\n~{+\x01\x07\x1a\x1bé'
  fc.assert(
    fc.property(textOf(latin), textOf(`${latin}€я名😀\ufffd`), (narrow, wide) => {
      expect(decodeSaved(Buffer.from(narrow, 'latin1'))).toEqual({ text: narrow, guessed: narrow.includes('é') })
      for (const text of [wide, `\ufeff${wide}`]) {
        for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()]) {
          expect(decodeSaved(bytes)).toEqual({ text: wide, guessed: false })
        }
      }
    }),
    { seed: 1, numRuns: 200 },
  )
})

test('a column of no known meaning becomes a tag, and one that NetBox worked out does not', async () => {
  expect((await read('ip,Assigned,Rack No.\n10.0.0.1,Ops,7')).rows).toMatchObject([
    { tags: ['assigned:Ops', 'rack_no:7'] },
  ])
  expect((await read('ip,Assigned,ID\n10.0.0.1,True,7')).rows).toMatchObject([{ tags: [] }])
})

test('progress is a bar on a terminal, and plain lines elsewhere', () => {
  const shown = (isTTY: boolean) => {
    const chunks: string[] = []
    const progress = new Progress({ isTTY, write: (chunk) => chunks.push(String(chunk)) > 0 })
    for (const done of [0, 500, 501, 1000]) progress.advance(done, 1000, 'record')
    return chunks.join('')
  }
  expect(shown(false)).toBe('500 of 1,000 records\n1,000 of 1,000 records\n')
  expect(shown(true)).toContain(`\r[${'#'.repeat(15)}${'-'.repeat(15)}] 500 of 1,000 records\r`)
})
