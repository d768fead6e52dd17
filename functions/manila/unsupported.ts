import * as v from 'valibot'
import type { ManilaRoute } from '../../contract/manila/route.ts'
import { endpointsOf, type ManilaEndpoint } from './dialect.ts'
import { Fault } from './faults.ts'

// The parts of Manila that Berth leaves out. Each is refused by name, so that no client takes it for a wrong URL.

function refuse(feature: string, instead: string): () => never {
  return () => {
    throw new Fault(501, `Berth does not support ${feature}. ${instead}`)
  }
}

export const refuseGroups = refuse('share groups', 'Create shares and snapshots one by one.')
export const refuseHints = refuse('scheduler hints', "Choose back ends by zone, or by a type's extra specs.")
const replicas = refuse('share replicas', 'Copy the data to a second share.')
const migration = refuse('migration', 'Create a new share and copy the data.')
const managing = refuse('managing or unmanaging snapshots and share servers', 'Create and delete them through Berth.')

function refused(signatures: string[], options: Partial<ManilaRoute>, handle: () => never): ManilaEndpoint[] {
  return signatures.flatMap((signature) => endpointsOf(signature, { summary: 'Not supported', ...options }, handle))
}

/** Clients list these when they tidy up, and give up on an error. There are none, so the empty list is true. */
function absentCollection(name: string, handle: () => never): ManilaEndpoint[] {
  const none = (signature: string): ManilaEndpoint[] =>
    endpointsOf(signature, { summary: 'List none', answer: v.unknown() }, () => ({ [name.replaceAll('-', '_')]: [] }))
  return [...none(`GET /${name}`), ...none(`GET /${name}/detail`), ...refused([`ALL /${name}/*`], {}, handle)]
}

const actions = (collection: string, ...names: string[]): string[] =>
  names.map((name) => `POST /${collection}/:id/action ${name}`)

const STEPS = ['start', 'complete', 'cancel', 'get_progress']
const MIGRATION = [...STEPS.map((step) => `migration_${step}`), 'reset_task_state']
const admin = true

export const unsupportedEndpoints: ManilaEndpoint[] = [
  ...['groups', 'group-snapshots'].flatMap((name) => absentCollection(`share-${name}`, refuseGroups)),
  ...refused(['ALL /share-group-types/:id/*'], {}, refuseGroups),
  ...absentCollection('share-replicas', replicas),
  ...refused(actions('shares', ...MIGRATION), { since: '2.22', admin }, migration),
  ...refused(actions('share-servers', ...MIGRATION, 'migration_check'), { since: '2.57', admin }, migration),
  ...['snapshots', 'share-servers'].flatMap((collection) =>
    refused([`POST /${collection}/manage`, ...actions(collection, 'unmanage')], { since: '2.7', admin }, managing),
  ),
]
