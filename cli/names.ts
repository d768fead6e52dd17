import type { NameOrId } from '../openstack/keystone.ts'
import type { Cloud } from './clouds.ts'

export function userIn(cloud: Cloud): NameOrId | undefined {
  return named(cloud.user_id, cloud.username, domainIn(cloud, 'user'))
}

export function projectIn(cloud: Cloud): NameOrId | undefined {
  const [id, name] = [cloud.project_id ?? cloud.tenant_id, cloud.project_name ?? cloud.tenant_name]
  return named(id, name, domainIn(cloud, 'project'))
}

function domainIn(cloud: Cloud, of: 'user' | 'project'): NameOrId | undefined {
  return (
    named(cloud[`${of}_domain_id`], cloud[`${of}_domain_name`]) ??
    named(cloud.domain_id, cloud.domain_name) ??
    named(cloud.default_domain)
  )
}

export function named(id?: string, name?: string, domain?: NameOrId): NameOrId | undefined {
  if (id) return { id }
  return name ? { name, ...(domain && { domain }) } : undefined
}
