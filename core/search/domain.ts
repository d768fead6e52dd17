import { ports } from '../network/model.ts'
import type { Domain } from '../platform/domain.ts'
import { shares } from '../share/model.ts'
import { searchMigration, searchReaction } from './indexing.ts'

export const searchDomain: Domain = {
  reactions: [searchReaction],
  migrations: [searchMigration(ports), searchMigration(shares)],
}
