import type { ComponentChildren, VNode } from 'preact'
import type { Directory } from '../api.ts'
import { labelOf, shortId } from '../format.ts'
import { useLoad } from '../load.ts'
import { href, searchHref } from '../location.ts'

interface Resource {
  readonly id: string
  readonly name?: string | null
}

/** Users' text. It is set apart, so that its direction cannot turn the words around it. */
export function Text({ children }: { children: string | null | undefined }): VNode {
  return children ? <bdi>{children}</bdi> : <span class="faint">–</span>
}

export function Link({ section, to }: { section: string; to: Resource }): VNode {
  return (
    <a href={href(section, to.id)} class={to.name?.trim() ? undefined : 'code'}>
      <bdi>{labelOf(to)}</bdi>
    </a>
  )
}

export function CidrLink({ to }: { to: { readonly id: string; readonly cidr?: string | null } }): VNode {
  return (
    <a class="code" href={href('subnets', to.id)}>
      {to.cidr ?? shortId(to.id)}
    </a>
  )
}

/** An address or a MAC, which leads to all that is known of it. */
export function Lookup({ children }: { children: string }): VNode {
  return (
    <a class="code" href={searchHref(children)}>
      {children}
    </a>
  )
}

/** The name of a project or a user, if the caller may know it. */
export function Known({ kind, id }: { kind: Directory; id: string | null }): VNode {
  const name = useLoad(async (api) => (id ? api.nameOf(kind, id) : undefined), [kind, id]).data
  return (
    <span title={id ?? undefined}>
      <Text>{name ?? (id && /^[\da-f-]{32,}$/.test(id) ? shortId(id) : id)}</Text>
    </span>
  )
}

export type Tone = 'plain' | 'accent' | 'good' | 'warn' | 'bad'

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>
}

const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' })

export function Time({ children }: { children: string }): VNode {
  return (
    <time dateTime={children} title={children}>
      {LOCAL_TIME.format(new Date(children))}
    </time>
  )
}

export function Lines({ children }: { children: readonly ComponentChildren[] }): VNode {
  if (children.length === 0) return <Text>{null}</Text>
  return <div class="lines">{children}</div>
}

/** Of a port, a share, a server or a task. */
export function Status({ of: { status } }: { of: { status: string } }): VNode {
  const tone = /error|failed/i.test(status) ? 'bad' : /^(active|available)$/i.test(status) ? 'good' : 'warn'
  return <Badge tone={status === 'DOWN' ? 'plain' : tone}>{status}</Badge>
}

export function HostLink({ name }: { name: string | null | undefined }): VNode {
  return name ? <Link section="hosts" to={{ id: name, name }} /> : <Text>{null}</Text>
}

export function NetworkLink({ id }: { id: string }): VNode {
  const [network] = useLoad((api) => api.networkNamed(id), [id]).data ?? []
  return <Link section="networks" to={network ?? { id }} />
}
