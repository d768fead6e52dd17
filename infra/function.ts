import { relative, resolve } from 'node:path'
import { lean } from './bundling.ts'
import { settings } from './settings.ts'
import { table, tableName } from './table.ts'

/** What Berth's store calls. A transaction is authorised by the actions that it is made of. */
const TABLE_ACTIONS = ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'UpdateItem', 'DeleteItem', 'ConditionCheckItem']

export interface Needs {
  readonly timeout: `${number} seconds`
  readonly environment?: Record<string, $util.Input<string>>
  readonly permissions?: { actions: string[]; resources: $util.Input<string>[] }[]
  readonly link?: unknown[]
}

/** A function that reads and writes the table. It is not linked to it, since a link would grant `dynamodb:*`. */
export function berthFunction(handler: string, needs: Needs): sst.aws.FunctionArgs {
  const items = { actions: TABLE_ACTIONS.map((action) => `dynamodb:${action}`), resources: [table.arn] }
  const { caFile, vpc } = settings
  const trust = caFile && { NODE_EXTRA_CA_CERTS: $dev ? resolve(caFile) : '/var/task/ca.pem' }
  return {
    handler,
    runtime: 'nodejs24.x',
    architecture: 'arm64',
    memory: '1024 MB',
    timeout: needs.timeout,
    link: needs.link,
    environment: { BERTH_TABLE: tableName, ...trust, ...needs.environment },
    copyFiles: caFile ? [{ from: relative('.', caFile), to: 'ca.pem' }] : undefined,
    // Under `sst dev` the handler runs on the developer's machine, and its stub needs the internet to get there.
    vpc: $dev ? undefined : vpc,
    permissions: [items, ...(needs.permissions ?? [])],
    nodejs: { minify: true, esbuild: lean },
    logging: { retention: '1 month' },
  }
}
