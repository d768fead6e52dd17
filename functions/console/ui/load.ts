import { useEffect, useState } from 'preact/hooks'
import { type Api, useApi } from './api.ts'

export interface Load<T> {
  /** The latest answer. It stays while the next is on its way, so that the page does not jump. */
  readonly data?: T
  readonly error?: Error
  readonly busy: boolean
  reload(): void
}

/** Reads now, and again whenever `inputs` change. An answer that has been overtaken is dropped. */
export function useLoad<T>(read: (api: Api) => Promise<T>, inputs: readonly unknown[]): Load<T> {
  const api = useApi()
  const [round, setRound] = useState(0)
  const [state, setState] = useState<Omit<Load<T>, 'reload'>>({ busy: true })
  useEffect(() => {
    let wanted = true
    setState(({ data }) => ({ data, busy: true }))
    const finish = (outcome: { data: T } | { error: Error }): void => {
      if (wanted) setState({ ...outcome, busy: false })
    }
    // A bad id throws before any request is made.
    new Promise<T>((resolve) => resolve(read(api))).then(
      (data) => finish({ data }),
      (error: Error) => finish({ error }),
    )
    return () => {
      wanted = false
    }
  }, [api, round, ...inputs])
  return { ...state, reload: () => setRound((n) => n + 1) }
}

export interface Action {
  readonly busy: boolean
  readonly error?: Error
  /** For a form's `onSubmit`. */
  submit(event: Event): void
}

/** Runs `act` on a form's fields, once at a time. */
export function useSubmit(act: (field: (name: string) => string) => Promise<void>): Action {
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
