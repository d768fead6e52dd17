import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { useSubmit } from '../load.ts'
import { Failure } from '../parts/frame.tsx'
import { Mark } from '../parts/mark.tsx'
import { HAS_OUTSIDE_KEYSTONE, logIn, type Session } from '../session.ts'

export function LoginPage({ expired, onLogin }: { expired: boolean; onLogin(session: Session): void }): VNode {
  const [outside, setOutside] = useState(HAS_OUTSIDE_KEYSTONE)
  const { busy, error, submit } = useSubmit(async (field) =>
    onLogin(await logIn(field('user'), field('password'), outside ? field('domain') : undefined)),
  )
  const user = useRef<HTMLInputElement>(null)
  useEffect(() => {
    document.title = 'Log in · Berth'
    if (document.activeElement === document.body) user.current?.focus()
  }, [])
  return (
    <main class="login">
      <form class="card" onSubmit={submit}>
        <h1 class="brand">
          <Mark /> Berth
        </h1>
        {expired && !error && <p class="caution">Your session has ended. Log in again to go on where you were.</p>}
        {HAS_OUTSIDE_KEYSTONE && (
          <label>
            Account at
            <select onChange={(event) => setOutside(event.currentTarget.value === 'Keystone')}>
              <option>Keystone</option>
              <option>Berth</option>
            </select>
          </label>
        )}
        {outside && (
          <label>
            Domain
            <input name="domain" required defaultValue="Default" autoCapitalize="none" />
          </label>
        )}
        <label>
          User
          <input ref={user} name="user" required autoComplete="username" autoCapitalize="none" />
        </label>
        <label>
          Password
          <input name="password" type="password" required autoComplete="current-password" />
        </label>
        {error && <Failure error={error} />}
        <button type="submit" class="primary" aria-disabled={busy}>
          {busy ? 'Logging in…' : 'Log in'}
        </button>
      </form>
    </main>
  )
}
