import type { ComponentChildren, VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { ApiError } from '../../../../client/errors.ts'
import type { Load } from '../load.ts'

type Children = ComponentChildren

interface PageProps {
  title: string
  /** Links to the pages above this one. */
  trail?: Children
  badges?: Children
  actions?: Children
  children: Children
}

export function Page({ title, trail, badges, actions, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Berth`
  }, [title])
  return (
    <>
      <header class="page-head">
        {trail && (
          <nav class="trail" aria-label="Breadcrumb">
            {trail}
          </nav>
        )}
        <h1>
          <bdi>{title}</bdi>
        </h1>
        {badges}
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </>
  )
}

export function Section({ title, actions, children }: Pick<PageProps, 'title' | 'actions' | 'children'>): VNode {
  return (
    <section aria-label={title} tabIndex={-1}>
      <header class="section-head">
        <h2>{title}</h2>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </section>
  )
}

interface ChoiceProps {
  label: string
  name: string
  value: string
  /** The label of each value. */
  options: Readonly<Record<string, string>>
}

/** A filter's menu. Choosing submits its form. */
export function Choice({ label, name, value, options }: ChoiceProps): VNode {
  return (
    <select
      name={name}
      aria-label={label}
      value={value}
      onChange={(event) => event.currentTarget.form?.requestSubmit()}
    >
      {Object.entries(options).map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  )
}

/** Narrows a list as it is typed. */
export function FilterBox({ label, onChange }: { label: string; onChange(text: string): void }): VNode {
  return (
    <input
      aria-label={label}
      placeholder="Filter"
      onInput={(event) => onChange(event.currentTarget.value.trim().toLowerCase())}
    />
  )
}

/** Entries whose value is `false` or `undefined` are left out. */
export function Facts({ of }: { of: Readonly<Record<string, Children>> }): VNode {
  return (
    <dl class="facts card">
      {Object.entries(of)
        .filter(([, value]) => value !== false && value !== undefined)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}

export function Empty({ children }: { children: Children }): VNode {
  return <p class="empty">{children}</p>
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }): VNode {
  const requestId = error instanceof ApiError && error.status >= 500 && error.requestId
  return (
    <div class="failure" role="alert">
      <p>
        {error.message} {requestId && <span class="code">{requestId}</span>}
      </p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  )
}

/** Shows the answer once there is one, and why the latest read failed. */
export function Loaded<T>({ from, children }: { from: Load<T>; children: (data: T) => Children }): VNode {
  const failure = from.error && <Failure error={from.error} retry={from.reload} />
  if (from.data === undefined) {
    if (failure) return failure
    return (
      <p class="loading" role="status" aria-busy="true">
        Loading…
      </p>
    )
  }
  return (
    <div aria-busy={from.busy}>
      {failure}
      {children(from.data)}
    </div>
  )
}
