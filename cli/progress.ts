import { setTimeout } from 'node:timers/promises'
import type { Dumped, RowPage } from '../client/admin.ts'
import { plural } from './output.ts'

const BAR_WIDTH = 30

/** Shows how a long command is going. A terminal gets one line that is redrawn, and a log a line now and then. */
export class Progress {
  private readonly out: Pick<NodeJS.WriteStream, 'write' | 'isTTY'>
  private shownAt = performance.now()
  private shownStep = -1

  constructor(out: Pick<NodeJS.WriteStream, 'write' | 'isTTY'> = process.stderr) {
    this.out = out
  }

  say(text: string): void {
    this.clear()
    this.out.write(`${text}\n`)
  }

  /** For work of unknown size. */
  count(verb: string, rows: number): void {
    if (performance.now() - this.shownAt < (this.out.isTTY ? 100 : 5000)) return
    this.shownAt = performance.now()
    this.draw(`${verb} ${plural(rows, 'row')}`)
  }

  /** For work of known size: a bar on a terminal, and elsewhere a line for each tenth. */
  advance(done: number, total: number, noun: string): void {
    const step = Math.floor((done / total) * (this.out.isTTY ? 100 : 10))
    if (total === 0 || step === this.shownStep) return
    this.shownStep = step
    const bar = '#'.repeat(Math.floor((done / total) * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')
    const text = `${this.out.isTTY ? `[${bar}] ` : ''}${done.toLocaleString('en')} of ${plural(total, noun)}`
    if (done === total) this.say(text)
    else if (this.out.isTTY || (done > 0 && total > 100)) this.draw(text)
  }

  /** Passes on the rows of each page, and counts them. */
  async *pages(verb: string, pages: AsyncIterable<RowPage>): AsyncGenerator<Dumped[]> {
    let rows = 0
    for await (const page of pages) {
      rows += page.rows.length
      this.count(verb, rows)
      yield page.rows
    }
  }

  wait(milliseconds: number): Promise<void> {
    return setTimeout(milliseconds)
  }

  clear(): void {
    if (this.out.isTTY) this.out.write('\r\u001b[K')
  }

  private draw(text: string): void {
    this.clear()
    this.out.write(this.out.isTTY ? `\r${text}` : `${text}\n`)
  }
}
