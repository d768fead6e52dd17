import { setTimeout } from 'node:timers/promises'
import type { Dumped, RowPage } from '../client/admin.ts'

/** Tells whoever waits for a long command how it is going. A terminal gets one live line, and a log one now and then. */
export class Progress {
  private readonly out: Pick<NodeJS.WriteStream, 'write' | 'isTTY'>
  private shownAt = performance.now()

  constructor(out: Pick<NodeJS.WriteStream, 'write' | 'isTTY'> = process.stderr) {
    this.out = out
  }

  say(text: string): void {
    this.clear()
    this.out.write(`${text}\n`)
  }

  count(verb: string, rows: number, total?: number): void {
    if (performance.now() - this.shownAt < (this.out.isTTY ? 100 : 5000)) return
    this.shownAt = performance.now()
    this.clear()
    this.out.write(`${verb} ${rows}${total ? ` of ${total}` : ''} rows${this.out.isTTY ? '' : '\n'}`)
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
}
