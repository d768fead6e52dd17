import type { Change } from '../../core/platform/domain.ts'
import type { Consumer } from '../../core/platform/events/consumer.ts'
import { appendToFeed, type Posting } from '../../core/platform/events/feed.ts'
import { renderEvent, serialize } from './render.ts'
import { MEMBER_VIEWS } from './visibility.ts'

/** Takes a whole batch at once, because an entry of the feed costs little more for holding more. */
export const feed: Consumer = {
  name: 'feed',
  batches: (changes) => [[...changes]],
  async consume(ctx, batch) {
    await appendToFeed(ctx, batch.map(postingOf))
    return []
  },
}

function postingOf(change: Change): Posting {
  const event = renderEvent(change)
  const view = MEMBER_VIEWS.get(change.kind)
  const forProject = view && serialize(renderEvent(change, view))
  return { id: change.id, at: change.at, projectId: event.project_id, full: serialize(event), forProject }
}
