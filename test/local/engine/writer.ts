// A child process that writes until it is killed or has made `count` attempts. It prints "ID STATUS" for each.
import { writeSync } from 'node:fs'
import { openEngine } from '../../../local/engine/engine.ts'
import { definition, put, range } from './schema.ts'

const [path, name, count] = process.argv.slice(2)
const engine = await openEngine({ path })
await engine.handle('CreateTable', JSON.stringify(definition))
let attempts = 0
await Promise.all(
  range(4).map(async () => {
    while (attempts < Number(count)) {
      const id = `${name}-${attempts++}`
      const TransactItems = range(3).map((part) => put(`${id}/${part}`, { v: { S: 'x'.repeat(500) } }))
      const answer = await engine.handle(
        'TransactWriteItems',
        JSON.stringify({ TransactItems, ClientRequestToken: id }),
      )
      writeSync(1, `${id} ${answer.status}\n`)
    }
  }),
)
process.kill(process.pid, 'SIGKILL')
