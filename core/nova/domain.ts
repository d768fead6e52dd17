import type { Domain } from '../platform/domain.ts'
import { outboxStates, queueEvents, sendEvents } from './outbox.ts'
import { novaSettings } from './settings.ts'

export const novaDomain: Domain = {
  collections: [outboxStates],
  tasks: [sendEvents],
  settings: [novaSettings],
  reactions: [queueEvents],
}
