import { ApiError, ConnectionError } from '../../../client/errors.ts'

/** The labels that the console's forms give to the API's fields. */
const LABELS: Readonly<Record<string, string>> = {
  fixed_ips: 'Address',
  ip_address: 'Address',
  cidr: 'Subnet',
  gateway_ip: 'Gateway',
  allocation_pools: 'Pools',
  physical_network: 'Physical network',
  segmentation_id: 'VLAN id',
  network_type: 'Type',
  mtu: 'MTU',
  name: 'Name',
  description: 'Description',
}

const FIELD = /(?:Invalid input for )(?:provider:)?(\w+)(?:\.\w+)*(?:\. Reason)?[:.]/g
const ID = /\b([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b(, )?/g

/** A refusal in the console's words. `names` has what to call the ids that may be in it. */
export function inPlainWords(error: Error, names: Readonly<Record<string, string>>): Error {
  if (error instanceof ConnectionError) {
    return new Error(`${error.message} The change may have been made. Sending it again does not make it twice.`)
  }
  if (!(error instanceof ApiError)) return error
  if (error.status === 412) return new Error('Someone has changed it meanwhile. Close this, look again, and repeat it.')
  const message = error.message
    .replace(FIELD, (whole, field: string) => (LABELS[field] ? `${LABELS[field]}:` : whole))
    .replace(ID, (whole, id: string, comma = '') => (names[id] === undefined ? whole : names[id] && names[id] + comma))
  return new ApiError(error.status, error.code, message, error.requestId)
}
