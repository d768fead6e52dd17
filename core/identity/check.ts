import { requireTarget } from '../platform/check/derived.ts'
import type { Survey } from '../platform/check/snapshot.ts'
import { credentials, projects, users } from './model.ts'

/** Roles and credentials name users and projects that exist. A host's credential belongs to neither. */
export function checkIdentity(survey: Survey): void {
  for (const user of survey.all(users)) {
    for (const id of new Set(user.data.assignments.map((held) => held.projectId)))
      requireTarget(survey, user, projects, id)
  }
  for (const credential of survey.all(credentials)) {
    if (credential.data.host !== undefined) continue
    requireTarget(survey, credential, users, credential.data.userId)
    requireTarget(survey, credential, projects, credential.data.projectId)
  }
}
