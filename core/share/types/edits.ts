import { requireRole } from '../../platform/access.ts'
import type { Context } from '../../platform/context.ts'
import { notFound, refusal } from '../../platform/errors.ts'
import { shareError } from '../errors.ts'
import type { ShareType } from '../model.ts'
import { checkedSpecs, type ExtraSpecs, HANDLES_SERVERS } from '../specs/model.ts'
import { editShareType, getShareType } from './types.ts'

/** The list is stored in the type's item, which this keeps well under DynamoDB's limit. */
const MAX_PROJECTS = 2000

export async function getExtraSpecs(ctx: Context, id: string): Promise<ExtraSpecs> {
  requireRole(ctx, 'admin', "Reading a share type's extra specs")
  return (await getShareType(ctx, id)).extraSpecs
}

/** Adds specs or changes their values; the others stay. */
export function setExtraSpecs(ctx: Context, id: string, specs: ExtraSpecs): Promise<ShareType> {
  return editShareType(ctx, id, (type) => ({ ...type, extraSpecs: checkedSpecs({ ...type.extraSpecs, ...specs }) }))
}

export function unsetExtraSpec(ctx: Context, id: string, key: string): Promise<ShareType> {
  return editShareType(ctx, id, (type) => {
    if (key === HANDLES_SERVERS) throw refusal('forbidden', `Every share type needs ${key}. Change its value instead.`)
    if (!Object.hasOwn(type.extraSpecs, key)) throw notFound('extra_spec', key)
    const { [key]: _unset, ...extraSpecs } = type.extraSpecs
    return { ...type, extraSpecs }
  })
}

/** The projects that may use a private type. A public one has no such list. */
export async function getTypeAccess(ctx: Context, id: string): Promise<readonly string[]> {
  requireRole(ctx, 'admin', "Reading a share type's access list")
  const type = await getShareType(ctx, id)
  if (type.isPublic) throw notFound('access_list', `of public share type ${type.name}`)
  return type.projectIds
}

export function grantTypeAccess(ctx: Context, id: string, projectId: string): Promise<ShareType> {
  return editAccess(ctx, id, ({ name, projectIds }) => {
    if (projectIds.includes(projectId)) {
      throw shareError('share_type_access_exists', `Project ${projectId} can already use share type ${name}.`)
    }
    if (projectIds.length >= MAX_PROJECTS) {
      throw refusal('invalid', `Share type ${name} already lists ${MAX_PROJECTS} projects. Make it public instead.`)
    }
    return [...projectIds, projectId]
  })
}

export function revokeTypeAccess(ctx: Context, id: string, projectId: string): Promise<ShareType> {
  return editAccess(ctx, id, ({ name, projectIds }) => {
    if (!projectIds.includes(projectId)) throw notFound('access', `of project ${projectId} to share type ${name}`)
    return projectIds.filter((other) => other !== projectId)
  })
}

function editAccess(ctx: Context, id: string, edit: (type: ShareType) => string[]): Promise<ShareType> {
  return editShareType(ctx, id, (type) => {
    if (!type.isPublic) return { ...type, projectIds: edit(type) }
    const message = `Share type ${type.name} is public, so it has no access list. Make it private first.`
    throw shareError('share_type_is_public', message)
  })
}
