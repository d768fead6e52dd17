import { requireTarget } from '../platform/check/derived.ts'
import type { Scan } from '../platform/check/scan.ts'
import { credentials, projects, users } from './model.ts'

/** Roles and credentials name users and projects that exist. A host's credential belongs to neither. */
export function checkIdentity(scan: Scan): void {
  for (const user of scan.all(users)) {
    for (const id of new Set(user.data.assignments.map((held) => held.projectId)))
      requireTarget(scan, user, projects, id)
  }
  for (const credential of scan.all(credentials)) {
    if (credential.data.host !== undefined) continue
    requireTarget(scan, credential, users, credential.data.userId)
    requireTarget(scan, credential, projects, credential.data.projectId)
  }
}
