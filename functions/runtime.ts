import { Resource } from 'sst/resource'
import { DOMAINS } from '../core/domains.ts'
import type { Runtime } from '../core/platform/context.ts'
import { systemClock, systemRandom } from '../core/platform/system.ts'
import { OpenStack } from '../openstack/cloud.ts'
import { dynamoDbClient } from './dynamodb.ts'
import { createLog } from './log.ts'
import { modules } from './plugins.ts'

/** What SST links to a function, each with the variable that takes its place in a deployment without SST. */
const LINKS = {
  Table: { property: 'name', variable: 'BERTH_TABLE' },
  TokenKey: { property: 'value', variable: 'BERTH_TOKEN_KEY' },
  AdminPassword: { property: 'value', variable: 'BERTH_ADMIN_PASSWORD' },
}

export function linked(name: keyof typeof LINKS): string | undefined {
  const { property, variable } = LINKS[name]
  const link: Record<string, string> | undefined = name in Resource ? Reflect.get(Resource, name) : undefined
  return link?.[property] || process.env[variable] || undefined
}

export function required(name: keyof typeof LINKS): string {
  const value = linked(name)
  if (!value) throw new Error(`Link ${name} to this function, or set ${LINKS[name].variable}.`)
  return value
}

/** Call it once for each sandbox: caches last as long as the runtime does. */
export function lambdaRuntime(): Runtime {
  return {
    table: { client: dynamoDbClient(), name: required('Table') },
    clock: systemClock,
    random: systemRandom,
    // Unbuffered, because a sandbox is frozen as soon as it has answered.
    log: createLog(process.stdout),
    modules,
    domains: DOMAINS,
    openstack: new OpenStack(),
  }
}
