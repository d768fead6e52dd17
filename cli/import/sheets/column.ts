import type { ColumnUse } from '../findings.ts'
import type { Line, Table } from '../table.ts'
import { isPlaceholder } from './cells.ts'
import { type Content, contentOf } from './content.ts'
import type { Field } from './headings.ts'

const SAMPLE_SIZE = 200

export interface Column {
  readonly index: number
  readonly heading: string
  /** The name of the tag that the column becomes if it has no other place. */
  readonly label: string
  /** Some of the lines in which it is filled, from all over the table. */
  readonly sample: readonly Line[]
  content: Content
  field: Field
  by: ColumnUse['by']
  rank: number
}

/** A column before anything is decided about it: a tag. */
export function columnAt({ header, lines }: Table, index: number): Column {
  const filled = lines.filter(({ cells }) => cells[index] && !isPlaceholder(cells[index]))
  const step = Math.ceil(filled.length / SAMPLE_SIZE)
  const sample = filled.filter((_, n) => n % step === 0)
  const words = header[index]?.toLowerCase().match(/[\p{L}\p{N}]+/gu)
  const label = words?.join('_') ?? `column_${index + 1}`
  const content = contentOf(sample.map(({ cells }) => ({ cell: cells[index] ?? '' })))
  return { index, heading: header[index] || label, label, sample, content, field: 'tag', by: null, rank: 0 }
}

export function cellsOf({ sample, index }: Column): string[] {
  return sample.map(({ cells }) => cells[index] ?? '')
}
