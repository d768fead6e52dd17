import { cpus, totalmem } from 'node:os'
import { allocation } from './allocation.ts'
import { backup } from './backup.ts'
import { baseline } from './baseline.ts'
import { bundle } from './bundle.ts'
import { feed } from './feed.ts'
import { type Figure, row } from './figure.ts'
import { fleet } from './fleet.ts'
import { fleetUnits, racks } from './fleet-work.ts'
import { lists } from './lists.ts'
import { moving } from './moving.ts'
import { placement } from './placement.ts'
import { scale } from './scale.ts'
import { shares } from './shares.ts'
import { contention, units } from './table-work.ts'

const PARTS: Record<string, () => Promise<Figure[]>> = {
  allocation,
  feed,
  shares,
  scale,
  lists,
  placement,
  baseline,
  fleet,
  backup,
  moving,
  units,
  fleetUnits,
  racks,
  contention,
  bundle,
}

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true'

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name))
if (unknown) {
  console.error(
    `There is no part called ${unknown}. Choose among ${Object.keys(PARTS).join(', ')}, or name none for all.`,
  )
  process.exit(2)
}
console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}\n`,
)
console.log('| Figure | Measured | Target | |\n|---|---|---|---|')
for (const name of asked) for (const figure of (await PARTS[name]?.()) ?? []) console.log(row(figure))
