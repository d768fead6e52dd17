import type { Context } from '../../platform/context.ts'
import { networkSettings } from '../settings.ts'
import type { PortView } from './view.ts'

/** Neutron's, for a deployment that has chosen none. It is shown, but DHCP does not hand it out. */
const UNCHOSEN_DOMAIN = 'openstacklocal.'

/** The name under which one of a port's addresses is known. */
export interface DnsAssignment {
  readonly address: string
  readonly hostname: string
  readonly fqdn: string
}

/** The domain is the port's, else its network's, else the deployment's. */
export async function dnsAssignments(ctx: Context, port: PortView): Promise<DnsAssignment[]> {
  const domain = port.dnsDomain || port.networkDomain || (await networkSettings.read(ctx)).dns_domain || UNCHOSEN_DOMAIN
  return port.fixedIps.map(({ address }) => {
    const hostname = port.dnsName || `host-${address.replace(/[.:]/g, '-')}`
    return { address, hostname, fqdn: hostname.endsWith('.') ? hostname : `${hostname}.${domain}` }
  })
}
