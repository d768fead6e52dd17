import { projectRoutes, type Project as Shown } from '../../contract/keystone/directory.ts'
import { DOMAIN } from '../../contract/keystone/values.ts'
import type { DeepReadonly } from '../../contract/route.ts'
import { TAG_FILTERS } from '../../contract/values.ts'
import type { Project } from '../../core/identity/model.ts'
import { listOutsideProjects, outsideProjectsOf } from '../../core/identity/outside/relay.ts'
import {
  createProject,
  deleteProject,
  getProject,
  listProjects,
  projectsOf,
  updateProject,
} from '../../core/identity/projects.ts'
import { tokenOf } from '../http/authenticated.ts'
import type { Exchange } from '../http/env.ts'
import { filtered, mapped, type Source } from '../http/page.ts'
import { identityUrl, listing, serve } from './wire.ts'

/** Berth's own, or the outside Keystone's, which has a domain. */
type Listed = Pick<Project, 'id' | 'name' | 'description' | 'enabled' | 'tags'> & { readonly domain_id?: string }

function view(
  c: Exchange,
  { id, name, description, enabled, tags, domain_id = DOMAIN.id }: Listed,
): DeepReadonly<Shown> {
  const fixed = { domain_id, parent_id: domain_id, is_domain: false, options: {} }
  return { id, name, description, enabled, tags, ...fixed, links: { self: identityUrl(c, `/projects/${id}`) } }
}

function list(c: Exchange, projects: Source<Listed>): Promise<Response> {
  const tagged = ({ tags }: Listed): boolean =>
    [...TAG_FILTERS].every(([filter, passes]) => {
      const wanted = c.req.query(filter)
      return !wanted || passes(wanted.split(','), (one) => tags.includes(one))
    })
  const shown = mapped(filtered(projects, tagged), (project) => view(c, project))
  return listing(c, 'projects', shown)
}

export const projectEndpoints = serve(projectRoutes, {
  async 'GET /auth/projects'({ ctx, c }) {
    const { outside, userId } = ctx.caller
    const held: Listed[] = await (outside ? outsideProjectsOf(ctx, tokenOf(c) ?? '') : projectsOf(ctx, userId))
    return list(
      c,
      held.filter(({ enabled }) => enabled),
    )
  },
  'GET /users/:id/projects': async ({ ctx, c, params }) => list(c, await projectsOf(ctx, params.id)),
  async 'GET /projects'({ ctx, c, query }) {
    const name = c.req.query('name')
    return list(c, query.outside ? await listOutsideProjects(ctx, name) : listProjects(ctx, name))
  },
  async 'POST /projects'({ ctx, c, body }) {
    const { name, description, enabled, tags } = body.project
    return { project: view(c, await createProject(ctx, { name, description, enabled, tags })) }
  },
  'GET /projects/:id': async ({ ctx, c, params }) => ({ project: view(c, await getProject(ctx, params.id)) }),
  async 'PATCH /projects/:id'({ ctx, c, params, body }) {
    const { name, description, enabled, tags } = body.project
    return { project: view(c, await updateProject(ctx, params.id, { name, description, enabled, tags })) }
  },
  'DELETE /projects/:id': ({ ctx, params }) => deleteProject(ctx, params.id),
})
