import type { VNode } from 'preact'
import { useApi } from '../api.ts'
import { shortId } from '../format.ts'
import { Ask } from './dialog.tsx'

// The buttons that have failed work done again. Each is shown only to an admin.

export function RetryTask({ id, label }: { id: string; label: string }): VNode | null {
  const api = useApi()
  if (!api.mayAdminister) return null
  return (
    <Ask
      look="small"
      of={label}
      title={`Retry ${label}?`}
      verb="Retry"
      act={() => api.tasks.retry(id).then(() => 'It is being tried again.')}
    />
  )
}

export function RetryServer({ id }: { id: string }): VNode | null {
  const api = useApi()
  async function retry(): Promise<string> {
    const server = await api.shares.retry(id)
    if (server?.failure) throw new Error(`It failed again. ${server.failure}`)
    return `The share server is ${server?.status ?? 'deleted'}.`
  }
  if (!api.mayAdminister) return null
  return (
    <Ask
      look="small"
      of={`share server ${shortId(id)}`}
      title="Retry this share server?"
      verb="Retry"
      names={{ [id]: shortId(id) }}
      act={retry}
    >
      <p>Its set-up, update or deletion that failed is done again.</p>
    </Ask>
  )
}

export function Replay({ id, label }: { id: string; label: string }): VNode | null {
  const api = useApi()
  if (!api.mayAdminister) return null
  return (
    <Ask
      look="small"
      of={label}
      title="Replay this dead letter?"
      verb="Replay"
      act={() => api.events.replay(id).then(() => 'It is delivered.')}
    >
      <p>Its events are offered to {label} again.</p>
    </Ask>
  )
}
