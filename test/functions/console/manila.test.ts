import { expect, test } from 'vitest'
import { BerthClient } from '../../../client/client.ts'
import { listShareNetworks } from '../../../functions/console/ui/manila.ts'
import { API_URL, openApi } from '../../support/api.ts'
import { createSite } from '../../support/shares.ts'
import { ADMIN } from '../../support/world.ts'

test("the console follows the pages of Manila's lists", async () => {
  const site = await createSite()
  const made = [await site.network(), await site.network(), await site.network()]
  const api = openApi(site.world)
  const fetch = (url: string, init?: RequestInit) => api.fetch(`${url}&limit=2`, init)
  const { connection } = new BerthClient({ url: API_URL, credentials: { token: await api.token(ADMIN) }, fetch })
  const listed = await listShareNetworks({ connection, admin: true })
  expect(listed.map(({ id }) => id).sort()).toEqual(made.map(({ id }) => id).sort())
})
