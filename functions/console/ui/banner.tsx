import type { VNode } from 'preact'
import { useContext, useEffect, useRef, useState } from 'preact/hooks'
import { useApi } from './api.ts'
import { Changes } from './changes.ts'
import { href, type Place, searchHref } from './location.ts'
import { Failure } from './parts/frame.tsx'
import { Mark } from './parts/mark.tsx'
import { logOut, type Session, switchProject } from './session.ts'

const TABS = [
  { label: 'Overview', sections: ['overview'], forAdmins: true },
  { label: 'Networks', sections: ['networks', 'subnets', 'ports'], forAdmins: false },
  { label: 'Hosts', sections: ['hosts'], forAdmins: true },
  { label: 'Shares', sections: ['shares', 'share'], forAdmins: false },
  { label: 'Tasks', sections: ['tasks'], forAdmins: true },
  { label: 'Events', sections: ['events'], forAdmins: false },
] as const

export function Banner({ place, onSession }: { place: Place; onSession(session: Session | undefined): void }): VNode {
  const { session, admin } = useApi()
  const [error, setError] = useState<Error>()
  function leave(): void {
    logOut(session)
    onSession(undefined)
  }
  return (
    <header class="banner">
      <a class="brand" href={href('')}>
        <Mark /> Berth
      </a>
      <nav aria-label="Sections">
        {TABS.filter(({ forAdmins }) => admin || !forAdmins).map(({ label, sections }) => (
          <a key={label} href={href(sections[0])} aria-current={sections.some((each) => each === place.section)}>
            {label}
          </a>
        ))}
      </nav>
      <SearchBox />
      <div class="account">
        <bdi class="faint">{session.user.name}</bdi>
        <select
          aria-label="Project"
          value={session.project.id}
          onChange={(event) => switchProject(session, event.currentTarget.value).then(onSession, setError)}
        >
          {session.projects.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
        <button type="button" onClick={leave}>
          Log out
        </button>
      </div>
      {error && <Failure error={error} />}
    </header>
  )
}

/** The key `/` leads here from anywhere. */
function SearchBox(): VNode {
  const { announce } = useContext(Changes)
  const box = useRef<HTMLInputElement>(null)
  useEffect(() => {
    function jump(event: KeyboardEvent): void {
      if (event.key !== '/' || (event.target as Element).matches('input, select, textarea')) return
      event.preventDefault()
      box.current?.focus()
      box.current?.select()
    }
    addEventListener('keydown', jump)
    return () => removeEventListener('keydown', jump)
  }, [])
  function search(event: Event): void {
    event.preventDefault()
    const wanted = searchHref(box.current?.value.trim() ?? '')
    if (location.hash === wanted) announce('')
    else location.hash = wanted
  }
  return (
    <form class="search" onSubmit={search}>
      <input ref={box} type="search" aria-label="Search" aria-keyshortcuts="/" placeholder="Address, MAC or name" />
      <kbd>/</kbd>
    </form>
  )
}
