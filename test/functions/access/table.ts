import { readdirSync } from 'node:fs'
import type { Row } from './row.ts'

const FOLDER = new URL('rows/', import.meta.url)

/** The rows of each file in rows/, which exports them as `rows`. */
export const TABLE: Record<string, Row[]> = {}

for (const file of readdirSync(FOLDER).sort()) {
  TABLE[file.replace(/\.ts$/, '')] = (await import(new URL(file, FOLDER).pathname)).rows
}

export const ROWS = Object.values(TABLE).flat()
