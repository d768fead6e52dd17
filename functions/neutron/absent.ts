import { badRequest, NeutronError } from '../../contract/neutron/error.ts'
import { json } from '../http/json.ts'
import { type MemberCall, serve } from './endpoints.ts'

/** What clients list as a matter of course, although Berth does not have it. */
const ABSENT = [
  { path: 'routers', type: 'Router', instead: 'Route between segments in the physical network.' },
  { path: 'floatingips', type: 'FloatingIP', instead: 'The network services under /services have floating addresses.' },
] as const

/** They list as empty, none is ever found, and creating one is refused. */
export const absentEndpoints = ABSENT.flatMap(({ path, type, instead }) => {
  const missing = ({ params }: MemberCall): never => {
    throw new NeutronError(404, `${type}NotFound`, `${type} ${params.id} could not be found: Berth has no ${path}.`)
  }
  const handlers = {
    [`GET /${path}`]: ({ c }: MemberCall) => json(c, { [path]: [] }),
    [`POST /${path}`]: () => Promise.reject(badRequest(`Berth does not provide ${path}. ${instead}`, 'NotSupported')),
    ...Object.fromEntries(['GET', 'PUT', 'DELETE'].map((method) => [`${method} /${path}/:id`, missing])),
  }
  return serve(
    Object.fromEntries(Object.keys(handlers).map((signature) => [signature, { summary: instead }])),
    handlers as never,
  )
})
