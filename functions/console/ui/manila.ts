import { path, type RequestOptions } from '../../../client/connection.ts'
import { everyPage } from '../../../client/pages.ts'
import type { Shown } from '../../../contract/manila/fields.ts'
import { NEWEST, VERSION_HEADER } from '../../../contract/manila/microversions.ts'
import type { locationFields } from '../../../contract/manila/resources/export-locations.ts'
import type { networkFields } from '../../../contract/manila/resources/share-networks.ts'
import type { serverFields } from '../../../contract/manila/resources/share-servers.ts'
import type { subnetFields } from '../../../contract/manila/resources/share-subnets.ts'
import type { shareFields } from '../../../contract/manila/resources/shares.ts'
import type { Api } from './api.ts'

// The parts of Manila's API that the console shows.

export type ShareSubnet = Shown<typeof subnetFields>
export type ShareNetwork = Shown<typeof networkFields>
export type ShareServer = Shown<typeof serverFields>
export type Share = Shown<typeof shareFields>
export type ExportLocation = Shown<typeof locationFields>

const headers = { [VERSION_HEADER]: NEWEST }

function get(api: Api, target: string, query?: RequestOptions['query']): Promise<Record<string, unknown>> {
  return api.connection.request('GET', `/share/v2${target}`, { headers, query })
}

/** Every page. Only the marker is taken from a link, whose host may not be the one that the console came from. */
async function list<T>(api: Api, target: string, key: string, query?: RequestOptions['query']): Promise<T[]> {
  const pages = await everyPage(async (marker) => {
    const page = await get(api, target, { ...query, marker })
    const link = (page[`${key}_links`] as { rel: string; href: string }[] | undefined)?.find(
      ({ rel }) => rel === 'next',
    )
    return { items: page[key] as T[], next: link && new URL(link.href).searchParams.get('marker') }
  })
  return pages.flatMap((page) => page.items)
}

export function listShareNetworks(api: Api): Promise<ShareNetwork[]> {
  return list(api, '/share-networks/detail', 'share_networks', { all_tenants: api.admin || undefined })
}

export async function getShareNetwork(api: Api, id: string): Promise<ShareNetwork> {
  return (await get(api, path`/share-networks/${id}`)).share_network as ShareNetwork
}

export function listShareServers(api: Api, shareNetworkId?: string): Promise<ShareServer[]> {
  return list(api, '/share-servers', 'share_servers', { share_network_id: shareNetworkId })
}

/** Those that the caller may see, other projects' public ones too. */
export function listShares(api: Api, shareNetworkId?: string): Promise<Share[]> {
  const query = { share_network_id: shareNetworkId, ...(api.admin ? { all_tenants: true } : { is_public: true }) }
  return list(api, '/shares/detail', 'shares', query)
}

export async function getShare(api: Api, id: string): Promise<Share> {
  return (await get(api, path`/shares/${id}`)).share as Share
}

export async function failureOfServer(api: Api, id: string): Promise<string | undefined> {
  return ((await get(api, path`/share-servers/${id}/details`)).details as Record<string, string>).failure
}

export function renameShare(
  api: Api,
  id: string,
  { name, description }: Record<'name' | 'description', string>,
): Promise<unknown> {
  const body = { share: { display_name: name, display_description: description } }
  return api.connection.request('PUT', path`/share/v2/shares/${id}`, { headers, body })
}

export interface Message {
  readonly id: string
  readonly created_at: string
  readonly user_message: string
}

export function listMessages(api: Api, resourceId: string): Promise<Message[]> {
  return list(api, '/messages', 'messages', { resource_id: resourceId })
}

export function listExportLocations(api: Api, shareId: string): Promise<ExportLocation[]> {
  return list(api, path`/shares/${shareId}/export_locations`, 'export_locations')
}
