import { useContext, useEffect, useRef, useState } from 'preact/hooks'
import { type Api, useApi } from './api.ts'
import { Changes } from './changes.ts'

export interface Load<T> {
  /** The latest answer. It stays while the next is on its way, and if that fails. */
  readonly data?: T
  readonly error?: Error
  readonly busy: boolean
  /** The inputs have changed, and `data` still answers the earlier ones. */
  readonly stale: boolean
  reload(): void
}

/** Reads now, after each change, and whenever `inputs` change. An answer that has been overtaken is dropped. */
export function useLoad<T>(read: (api: Api) => Promise<T>, inputs: readonly unknown[]): Load<T> {
  const api = useApi()
  const [round, setRound] = useState(0)
  const [state, setState] = useState<Omit<Load<T>, 'stale' | 'reload'>>({ busy: true })
  const asked = JSON.stringify(inputs)
  const answered = useRef(asked)
  useEffect(() => {
    let wanted = true
    setState((old) => ({ ...old, busy: true }))
    // A bad id throws before any request is made.
    new Promise<T>((resolve) => resolve(read(api))).then(
      (data) => {
        if (!wanted) return
        answered.current = asked
        setState({ data, busy: false })
      },
      // What answered another question is of no use.
      (error: Error) =>
        wanted && setState(({ data }) => ({ data: answered.current === asked ? data : undefined, error, busy: false })),
    )
    return () => {
      wanted = false
    }
  }, [api, round, asked, useContext(Changes).made])
  const stale = state.data !== undefined && answered.current !== asked
  return { ...state, stale, reload: () => setRound((n) => n + 1) }
}

const LOOK_EVERY_MS = 5000

/** Reads again a while after each answer, so a slow server is never asked twice at once. */
export function usePolling({ busy, reload }: Load<unknown>, on = true, everyMs = LOOK_EVERY_MS): void {
  useEffect(() => {
    const timer = on && !busy ? setInterval(() => document.hidden || reload(), everyMs) : undefined
    return () => clearInterval(timer)
  }, [on, busy])
}

export type Fields = (name: string) => string

export interface Action {
  readonly busy: boolean
  readonly error?: Error
  /** For a form's `onSubmit`. */
  submit(event: Event): void
}

/** Runs `act` on a form's fields, once at a time. */
export function useSubmit(act: (field: Fields) => Promise<void>): Action {
  const [state, setState] = useState<Omit<Action, 'submit'>>({ busy: false })
  function submit(event: Event): void {
    event.preventDefault()
    if (state.busy) return
    const fields = new FormData(event.currentTarget as HTMLFormElement)
    setState({ busy: true })
    act((name) => String(fields.get(name) ?? '')).then(
      () => setState({ busy: false }),
      (error: Error) => setState({ busy: false, error }),
    )
  }
  return { ...state, submit }
}
