import { createHash, randomUUID } from 'node:crypto'
import { createReadStream, createWriteStream, rmSync } from 'node:fs'
import { open, rename, stat, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { pipeline as pipe } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { createGunzip, createGzip } from 'node:zlib'
import * as v from 'valibot'
import { isReadable } from '../../../core/platform/store/dump.ts'
import { FORMAT } from '../../../core/platform/store/item.ts'
import { type Dumped, DumpedSchema } from '../../../core/platform/store/model.ts'
import { inBatches } from '../../../core/platform/store/read.ts'

// A backup file is gzip over lines of JSON: a header, a line for each row, and a trailer with the SHA-256 digest of all
// the lines before it. See docs/internals/storage.md.

/** Of the file's own layout. The rows in it have the table's format. */
const VERSION = 1
const LONGEST_LINE = 3_000_000

const whole = v.pipe(v.number(), v.safeInteger(), v.minValue(0), v.maxValue(8e15))
const Signature = v.object({ berth_backup: whole })
const HeaderSchema = v.object({ format: whole, taken_at: whole })
const TrailerSchema = v.strictObject({ rows: whole, sha256: v.string() })

export type Header = v.InferOutput<typeof HeaderSchema>
export type Summary = Header & v.InferOutput<typeof TrailerSchema>

/** A file beside `path`, for its owner alone, that takes that name only when it is whole and on the disk. */
export class Draft {
  private readonly path: string
  private readonly draft: string

  private constructor(path: string) {
    this.path = path
    this.draft = `${path}.${randomUUID().slice(0, 8)}.partial`
  }

  static async open(path: string): Promise<Draft> {
    const existing = await stat(path).catch(() => undefined)
    if (existing && !existing.isFile()) throw new Error(`Cannot write ${path}: it is not a file. Name a file.`)
    const file = new Draft(path)
    await writeFile(file.draft, '', { flag: 'wx', mode: 0o600 }).catch((cause: NodeJS.ErrnoException) => {
      throw new Error(`Cannot write ${path} (${cause.code}). Choose another place.`, { cause })
    })
    return file
  }

  async write(header: Header, pages: AsyncIterable<readonly Dumped[]>): Promise<Summary> {
    const hash = createHash('sha256')
    const trailer = { rows: 0, sha256: '' }
    const hashed = (values: readonly object[]): string => {
      const text = values.map((value) => `${JSON.stringify(value)}\n`).join('')
      hash.update(text)
      return text
    }
    async function* lines(): AsyncGenerator<string> {
      yield hashed([{ berth_backup: VERSION, ...header }])
      for await (const rows of pages) {
        const bad = rows.find((row) => !isReadable(row))
        if (bad)
          throw new Error(`The item ${bad.pk} ${bad.sk} is not JSON, and could not be restored. Run berth check.`)
        trailer.rows += rows.length
        yield hashed(rows.map((row) => ({ ...row, stamp: undefined })))
      }
      trailer.sha256 = hash.digest('hex')
      yield `${JSON.stringify(trailer)}\n`
    }
    await pipeline(lines, createGzip(), createWriteStream(this.draft, { flags: 'r+', flush: true }))
    return { ...header, ...trailer }
  }

  /** The rows that {@link write} has written. */
  async *pages(): AsyncGenerator<Dumped[]> {
    const damaged = (cause: string): Error => new Error(`${this.draft} is damaged: ${cause}. Take the backup again.`)
    for await (const lines of inBatches(linesOf(this.draft, damaged), 1000)) {
      yield lines.map((line) => JSON.parse(line.toString())).filter((value) => 'pk' in value)
    }
  }

  async commit(): Promise<void> {
    await rename(this.draft, this.path)
    // Windows cannot sync a folder.
    if (process.platform === 'win32') return
    const folder = await open(dirname(this.path), 'r')
    await folder.sync().finally(() => folder.close())
  }

  /** Does nothing after {@link commit}. */
  discard(): void {
    rmSync(this.draft, { force: true })
  }
}

/** Hands over each row in turn. Only when this has returned is it known that they were the right ones. */
export async function readBackup(path: string, take: (row: Dumped) => unknown): Promise<Summary> {
  const damaged = (cause: string): Error => new Error(`${path} is damaged: ${cause}. Use another copy of the backup.`)
  const hash = createHash('sha256')
  let header: Header | undefined
  let trailer: v.InferOutput<typeof TrailerSchema> | undefined
  let rows = 0
  for await (const line of linesOf(path, damaged)) {
    if (trailer) throw damaged('it goes on after its end')
    const value = parsed(line)
    if (!header) header = headerIn(path, value)
    else if (v.is(DumpedSchema, value) && isReadable(value)) {
      rows++
      await take(value)
    } else if (v.is(TrailerSchema, value)) trailer = value
    else throw damaged(`line ${rows + 2} is no row`)
    if (!trailer) hash.update(line)
  }
  if (!header) throw notABackup(path)
  if (!trailer) throw damaged('its end is missing')
  if (trailer.rows !== rows || trailer.sha256 !== hash.digest('hex')) throw damaged('its checksum does not match')
  return { ...header, ...trailer }
}

function headerIn(path: string, value: unknown): Header {
  const newer = (what: string, found: number, known: number): Error =>
    new Error(`${path} has ${what} ${found}; this Berth reads up to ${known}. Upgrade Berth.`)
  if (!v.is(Signature, value)) throw notABackup(path)
  if (value.berth_backup > VERSION) throw newer('backup format', value.berth_backup, VERSION)
  const header = v.safeParse(HeaderSchema, value)
  if (!header.success) throw notABackup(path)
  if (header.output.format > FORMAT) throw newer('table format', header.output.format, FORMAT)
  return header.output
}

/** Each with its newline. */
async function* linesOf(path: string, damaged: (cause: string) => Error): AsyncGenerator<Buffer> {
  let rest = Buffer.alloc(0)
  let begun = false
  try {
    for await (const chunk of pipe(createReadStream(path), createGunzip(), () => {})) {
      begun = true
      rest = Buffer.concat([rest, chunk])
      for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
        yield rest.subarray(0, end + 1)
        rest = rest.subarray(end + 1)
      }
      if (rest.length > LONGEST_LINE) break
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (!code?.startsWith('Z_')) throw new Error(`Cannot read ${path} (${code}).`, { cause: error })
    throw !begun && /header|method/.test(message) ? notABackup(path) : damaged(message)
  }
  if (rest.length > 0) yield rest
}

function parsed(line: Buffer): unknown {
  try {
    return JSON.parse(line.toString())
  } catch {
    return undefined
  }
}

function notABackup(path: string): Error {
  return new Error(`${path} is not a Berth backup. Give a file just as \`berth backup\` wrote it, still compressed.`)
}
