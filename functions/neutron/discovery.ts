import { NeutronError } from '../../contract/neutron/error.ts'
import { discoveryRoutes } from '../../contract/neutron/routes.ts'
import { json } from '../http/json.ts'
import { serve } from './endpoints.ts'
import { extensions } from './extensions.ts'

const CORE_RESOURCES = ['network', 'subnet', 'subnetpool', 'port']

function versionUrl(url: URL): string {
  return `${url.origin}${url.pathname.replace(/(\/v2\.0)?\/*(\.json)?$/, '')}/v2.0/`
}

export const versionEndpoints = serve(
  { 'GET /': { summary: 'List the versions of this API' } },
  {
    'GET /': ({ c, url }) =>
      json(c, { versions: [{ id: 'v2.0', status: 'CURRENT', links: [{ rel: 'self', href: versionUrl(url()) }] }] }),
  },
)

export const discoveryEndpoints = serve(discoveryRoutes, {
  'GET /': ({ url }) => ({
    resources: CORE_RESOURCES.map((name) => ({
      name,
      collection: `${name}s`,
      links: [{ rel: 'self', href: `${versionUrl(url())}${name}s` }],
    })),
  }),
  'GET /extensions': () => ({ extensions }),
  'GET /extensions/:id'({ params: { id } }) {
    const extension = extensions.find(({ alias }) => alias === id)
    if (!extension) throw new NeutronError(404, 'HTTPNotFound', `Extension with alias ${id} does not exist.`)
    return { extension }
  },
})
