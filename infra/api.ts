import { berthFunction } from './function.ts'
import { adminPassword, tokenKey } from './secrets.ts'
import { settings } from './settings.ts'
import { table } from './table.ts'

const { domain } = settings

/** The console is served from the same origin, so no other needs to be let in. */
export const api = new sst.aws.ApiGatewayV2('Api', {
  cors: false,
  accessLog: { retention: '1 month' },
  // Without a certificate, SST makes one, and the DNS records, through Route 53.
  domain: domain && {
    name: domain.name,
    path: domain.path,
    ...(domain.certificate && { cert: domain.certificate, dns: false as const }),
  },
})

api.route(
  '$default',
  berthFunction('functions/api.handler', {
    timeout: '29 seconds',
    link: [tokenKey, adminPassword],
    // A request does not say below which path the domain maps the API.
    environment: domain && { BERTH_PUBLIC_URL: domain.url },
    // For an admin's check and backup.
    permissions: [{ actions: ['dynamodb:Scan'], resources: [table.arn] }],
  }),
)
