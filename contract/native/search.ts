import * as v from 'valibot'
import type { Routes } from '../route.ts'
import { described, optionalText, queryInteger, text } from '../values.ts'

const match = v.object({ id: v.string(), name: optionalText, project_id: v.string() })

const PastHolderSchema = v.object({
  port_id: v.string(),
  name: v.string(),
  project_id: v.string(),
  network_id: v.string(),
  mac_address: v.string(),
  addresses: v.array(v.string()),
  until: v.string(),
})

const ResultsSchema = v.object({
  ports: v.array(match),
  shares: v.array(match),
  past_holders: described(v.array(PastHolderSchema), 'If the text is a MAC: the ports that had it.'),
  more: described(v.boolean(), 'There may be other matches. Type more of the name.'),
})

export type SearchResults = v.InferOutput<typeof ResultsSchema>

export const searchRoutes = {
  'GET /search': {
    summary: 'Find ports and shares by the beginning of their id or of any word of their name',
    query: v.strictObject({
      text: text(),
      network_id: described(v.optional(text()), 'Only the ports of this network.'),
      limit: v.optional(queryInteger(1, 100), '50'),
    }),
    answer: ResultsSchema,
  },
} satisfies Routes
