import * as v from 'valibot'
import { requireRole } from '../../platform/access.ts'
import { type Context, perInstance, type Runtime } from '../../platform/context.ts'
import { refusal } from '../../platform/errors.ts'
import { pluginsOfKind } from '../../platform/modules.ts'
import type { Key } from '../../platform/store/item.ts'
import { takeLock } from '../../platform/store/lock.ts'
import { derivedId, newResource } from '../../platform/store/resource.ts'
import { type Transaction, transact } from '../../platform/store/transaction.ts'
import { serviceError } from '../errors.ts'
import { associations, serviceLists, vnicCounts } from '../model.ts'
import type { NetworkService } from '../plugin.ts'
import { serviceSettings } from '../settings.ts'
import { BUILT_IN } from './built-in.ts'

const LIST_ID = derivedId('service_list')
const USAGE_LOCK: Key = { pk: 'services', sk: 'usage' }

const FIELD_TYPES = ['text', 'texts', 'integer', 'boolean', 'address', 'addresses', 'cidr', 'mac']
const Module = v.object({
  name: v.pipe(v.string(), v.regex(/^[a-z][a-z0-9_]{0,31}$/, 'use up to 32 lower-case letters, digits and _')),
  aliases: v.optional(v.array(v.string())),
  summary: v.string(),
  agent: v.object({
    requiresFileInjection: v.boolean(),
    networks: v.optional(v.function()),
    vpn: v.optional(v.function()),
  }),
  routes: v.optional(
    v.array(
      v.object({
        method: v.picklist(['GET', 'POST', 'PUT', 'DELETE']),
        path: v.pipe(v.string(), v.regex(/^(\/:?[\w-]+)+$/, 'write it like /wires/:id')),
        role: v.picklist(['reader', 'member', 'admin']),
        body: v.optional(
          v.object({ name: v.string(), fields: v.record(v.string(), v.object({ type: v.picklist(FIELD_TYPES) })) }),
        ),
        handle: v.function(),
      }),
    ),
  ),
})

/** The built-in services and those among the deployment's modules. A malformed module stops Berth from starting. */
export function loadServices(runtime: Pick<Runtime, 'modules'>): NetworkService[] {
  const services = [...BUILT_IN]
  for (const service of pluginsOfKind<NetworkService>(runtime, 'network-service')) {
    const [issue] = v.safeParse(Module, service).issues ?? []
    if (issue)
      throw new Error(`The network service ${service.name} is malformed at ${v.getDotPath(issue)}: ${issue.message}.`)
    const taken = [service.name, ...(service.aliases ?? [])].find((name) => named(services, name))
    if (taken) throw new Error(`Two network services are named ${taken}. Rename one, or load it only once.`)
    services.push(service)
  }
  return services
}

const loaded = perInstance<{ services?: NetworkService[] }>(() => ({}))

export function installedServices(ctx: Context): NetworkService[] {
  const cache = loaded(ctx)
  cache.services ??= loadServices(ctx)
  return cache.services
}

function named(services: readonly NetworkService[], name: string): NetworkService | undefined {
  return services.find((service) => service.name === name || service.aliases?.includes(name))
}

/** The installed service with this name or alias, enabled or not. */
export function findService(ctx: Context, name: string): NetworkService | undefined {
  return named(installedServices(ctx), name)
}

export function installedService(ctx: Context, name: string, where = ''): NetworkService {
  const service = findService(ctx, name)
  if (service) return service
  const known = installedServices(ctx).map((installed) => installed.name)
  const message = `${where}${JSON.stringify(name)} is no network service of this deployment. It has ${known.join(', ')}.`
  throw serviceError('unknown_service', message)
}

export async function enabledNames(ctx: Context): Promise<readonly string[]> {
  return (await serviceLists.get(ctx, LIST_ID))?.data.enabled ?? BUILT_IN.map((service) => service.name)
}

export async function enabledService(ctx: Context, name: string): Promise<NetworkService> {
  const service = installedService(ctx, name)
  if ((await enabledNames(ctx)).includes(service.name)) return service
  const message = `The network service ${service.name} is not enabled. An admin can list it in \`berth services enable FILE\`.`
  throw serviceError('service_disabled', message)
}

/** The service of projects that have no other, by its own name if it is installed. */
export async function defaultServiceName(ctx: Context): Promise<string> {
  const { default_network_service: name } = await serviceSettings.read(ctx)
  return findService(ctx, name)?.name ?? name
}

/**
 * Serializes this transaction with every other that disables a service or starts a project on one. Call it before
 * reading what they write.
 */
export async function lockUsage(tx: Transaction): Promise<void> {
  const families = [serviceLists, associations, vnicCounts].flatMap((each) => [each.kind, ...each.indexFamilies])
  await takeLock(tx, USAGE_LOCK, families)
}

export interface ServiceStatus {
  readonly service: NetworkService
  readonly enabled: boolean
  readonly isDefault: boolean
}

export async function listServices(ctx: Context): Promise<ServiceStatus[]> {
  requireRole(ctx, 'reader', 'Listing network services')
  const [enabled, fallback] = await Promise.all([enabledNames(ctx), defaultServiceName(ctx)])
  return installedServices(ctx).map((service) => ({
    service,
    enabled: enabled.includes(service.name),
    isDefault: service.name === fallback,
  }))
}

/** Enables exactly the services that a file lists, one a line. Blank lines and `#` lines are skipped. */
export async function enableServices(ctx: Context, file: string): Promise<void> {
  requireRole(ctx, 'admin', 'Enabling network services')
  const listed = file.split(/\r\n|\r|\n/).flatMap((raw, n) => {
    const line = raw.trim()
    return line === '' || line.startsWith('#') ? [] : installedService(ctx, line, `Line ${n + 1}: `).name
  })
  const enabled = [...new Set(listed)]
  await serviceSettings.read(ctx, { fresh: true })
  const fallback = await defaultServiceName(ctx)
  if (!enabled.includes(fallback)) {
    const advice = 'List it, or first set default_network_service in [services] to another.'
    throw refusal('invalid', `The file leaves out ${fallback}, which is the default service. ${advice}`)
  }
  await transact(ctx, async (tx) => {
    await lockUsage(tx)
    for (const name of await enabledNames(ctx)) if (!enabled.includes(name)) await requireUnused(ctx, name)
    const row = await serviceLists.get(ctx, LIST_ID)
    if (row) serviceLists.update(tx, row, { ...row.data, enabled })
    else serviceLists.insert(tx, { ...newResource(ctx, LIST_ID), enabled })
  })
}

async function requireUnused(ctx: Context, name: string): Promise<void> {
  const user = (await associations.find(ctx, 'service', name)) ?? (await vnicCounts.find(ctx, 'service', name))
  if (!user) return
  const advice = 'List it, or first move the project to another service.'
  throw serviceError(
    'service_in_use',
    `The file leaves out ${name}, which project ${user.data.projectId} uses. ${advice}`,
  )
}
