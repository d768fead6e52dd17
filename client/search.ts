import type { SearchResults } from '../contract/native/search.ts'
import { Calls } from './calls.ts'

export type { SearchResults }

export class SearchCalls extends Calls {
  /** Ports and shares, by the beginning of their id or of any word of their name. A new name takes a moment. */
  find(text: string, options: { network_id?: string; limit?: number } = {}): Promise<SearchResults> {
    return this.call('GET /search', { query: { text, ...options } })
  }
}
