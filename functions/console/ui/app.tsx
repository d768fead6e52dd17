import type { VNode } from 'preact'
import { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { Api, ApiContext, useApi } from './api.ts'
import { Banner } from './banner.tsx'
import { Changes } from './changes.ts'
import { useFocusKeeper } from './focus.ts'
import { href, type Place, usePlace } from './location.ts'
import { EventsPage } from './pages/events.tsx'
import { HostPage } from './pages/host.tsx'
import { HostsPage } from './pages/hosts.tsx'
import { LoginPage } from './pages/login.tsx'
import { NetworkPage } from './pages/network.tsx'
import { NetworksPage } from './pages/networks.tsx'
import { OverviewPage } from './pages/overview.tsx'
import { PortPage } from './pages/port.tsx'
import { SearchPage } from './pages/search.tsx'
import { SharePage } from './pages/share.tsx'
import { ShareNetworkPage } from './pages/share-network.tsx'
import { SharesPage } from './pages/shares.tsx'
import { SubnetPage } from './pages/subnet.tsx'
import { TasksPage } from './pages/tasks.tsx'
import { Empty, Failure, Page } from './parts/frame.tsx'
import { type Session, storedSession, storeSession } from './session.ts'

const PAGES = new Map<string, (place: Place) => VNode>([
  ['overview', OverviewPage],
  ['networks', NetworksPage],
  ['networks/', NetworkPage],
  ['subnets/', SubnetPage],
  ['ports/', PortPage],
  ['hosts', HostsPage],
  ['hosts/', HostPage],
  ['search', SearchPage],
  ['shares', SharesPage],
  ['shares/', ShareNetworkPage],
  ['share/', SharePage],
  ['tasks', TasksPage],
  ['events', EventsPage],
])

const NOTICE_MS = 6000

export function App(): VNode {
  const [{ session, expired }, setState] = useState({ session: storedSession(), expired: false })
  const change = (next: Session | undefined): void => setState({ session: next, expired: false })
  useLayoutEffect(() => storeSession(session), [session])
  const api = useMemo(() => {
    // A late answer to an earlier session's request must not end this one.
    const expire = (): void =>
      setState((now) => (now.session === session ? { session: undefined, expired: true } : now))
    return session && new Api(session, expire)
  }, [session])
  if (!api) return <LoginPage expired={expired} onLogin={change} />
  return (
    <ApiContext.Provider value={api}>
      <Shell key={api.session.token} onSession={change} />
    </ApiContext.Provider>
  )
}

function Shell({ onSession }: { onSession(session: Session | undefined): void }): VNode {
  const { admin } = useApi()
  const asked = usePlace()
  const place = { ...asked, section: asked.section || (admin ? 'overview' : 'networks') }
  useFocusKeeper()
  const page = `${place.section}/${place.id}`
  const main = useRef<HTMLElement>(null)
  const [{ made, notice }, setChanges] = useState({ made: 0, notice: '' })
  const tell = (message: string): void => setChanges((old) => ({ made: old.made + 1, notice: message }))
  useEffect(() => {
    const timer = setTimeout(() => setChanges((old) => ({ ...old, notice: '' })), NOTICE_MS)
    return () => clearTimeout(timer)
  }, [made])
  useEffect(() => {
    // As after a real page load, the keyboard goes on from the top of the new content.
    if (!document.activeElement?.matches('input')) main.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [page])
  return (
    <Changes.Provider value={{ made, announce: tell }}>
      <Banner place={place} onSession={onSession} />
      <main ref={main} tabIndex={-1}>
        <Content key={page} place={place} />
      </main>
      <p class="notice" role="status">
        {notice}
      </p>
    </Changes.Provider>
  )
}

function Content({ place }: { place: Place }): VNode {
  const [fault, reset] = useErrorBoundary()
  const Shown = PAGES.get(place.section + (place.id && '/'))
  if (fault) return <Failure error={fault} retry={reset} />
  if (Shown) return <Shown {...place} />
  return (
    <Page title="No such page">
      <Empty>
        Go to the <a href={href('networks')}>networks</a>.
      </Empty>
    </Page>
  )
}
