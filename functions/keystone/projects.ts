import { Hono } from 'hono'
import * as v from 'valibot'
import { parse, text } from '../../contract/values.ts'
import type { Project } from '../../core/identity/model.ts'
import {
  createProject,
  deleteProject,
  getProject,
  listProjects,
  type ProjectChange,
  projectsOf,
  updateProject,
} from '../../core/identity/projects.ts'
import { readJson } from '../http/body.ts'
import type { AppEnv, Exchange } from '../http/env.ts'
import { json } from '../http/json.ts'
import { filtered, mapped, type Source } from '../http/page.ts'
import { DOMAIN, description, domainId, identityUrl, listing, name, noOptions } from './wire.ts'

const tag = v.pipe(text(), v.regex(/^[^,/]+$/, 'must not be empty, nor hold a comma or a slash'))

const fields = v.object({
  name,
  description: v.optional(v.nullable(description, '')),
  enabled: v.optional(v.boolean()),
  tags: v.optional(v.pipe(v.array(tag), v.maxLength(80, 'must be at most 80 tags'))),
  domain_id: domainId,
  parent_id: v.nullish(v.literal(DOMAIN.id, "must be 'default', as projects do not nest")),
  is_domain: v.nullish(v.literal(false)),
  options: noOptions,
})

function changeOf({ name, description, enabled, tags }: Partial<v.InferOutput<typeof fields>>): ProjectChange {
  return { name, description, enabled, tags: tags && [...new Set(tags)] }
}

function view(c: Exchange, { id, name, description, enabled, tags }: Project): Record<string, unknown> {
  const fixed = { domain_id: DOMAIN.id, parent_id: DOMAIN.id, is_domain: false, options: {} }
  return { id, name, description, enabled, tags, ...fixed, links: { self: identityUrl(c, `/projects/${id}`) } }
}

const TAG_FILTERS: Record<string, (wanted: string[], has: (tag: string) => boolean) => boolean> = {
  tags: (wanted, has) => wanted.every(has),
  'tags-any': (wanted, has) => wanted.some(has),
  'not-tags': (wanted, has) => !wanted.every(has),
  'not-tags-any': (wanted, has) => !wanted.some(has),
}

function list(c: Exchange, projects: Source<Project>): Promise<Response> {
  const tagged = ({ tags }: Project): boolean =>
    Object.entries(TAG_FILTERS).every(([filter, passes]) => {
      const wanted = c.req.query(filter)
      return !wanted || passes(wanted.split(','), (one) => tags.includes(one))
    })
  return listing(
    c,
    'projects',
    mapped(filtered(projects, tagged), (project) => view(c, project)),
  )
}

export const projectRoutes = new Hono<AppEnv>()
  .get('/auth/projects', async (c) => {
    const mine = await projectsOf(c.var.ctx, c.var.ctx.caller.userId)
    return list(
      c,
      mine.filter((project) => project.enabled),
    )
  })
  .get('/users/:id/projects', async (c) => list(c, await projectsOf(c.var.ctx, c.req.param('id'))))
  .get('/projects', (c) => list(c, listProjects(c.var.ctx, c.req.query('name'))))
  .post('/projects', async (c) => {
    const { project } = parse(v.object({ project: fields }), await readJson(c))
    return json(
      c,
      { project: view(c, await createProject(c.var.ctx, { ...changeOf(project), name: project.name })) },
      201,
    )
  })
  .get('/projects/:id', async (c) => json(c, { project: view(c, await getProject(c.var.ctx, c.req.param('id'))) }))
  .patch('/projects/:id', async (c) => {
    const { project } = parse(v.object({ project: v.partial(fields) }), await readJson(c))
    return json(c, { project: view(c, await updateProject(c.var.ctx, c.req.param('id'), changeOf(project))) })
  })
  .delete('/projects/:id', async (c) => {
    await deleteProject(c.var.ctx, c.req.param('id'))
    return c.body(null, 204)
  })
