import { useEffect, useState } from 'preact/hooks'

/** Where the user is, as in `#/subnets/ID?cidr=…`. It lies in the fragment, so the server has just one page. */
export interface Place {
  readonly section: string
  readonly id: string
  readonly query: URLSearchParams
}

export function href(section: string, id = '', query: Readonly<Record<string, string>> = {}): string {
  const search = new URLSearchParams(query).toString()
  return `#/${section}${id && `/${encodeURIComponent(id)}`}${search && `?${search}`}`
}

export function searchHref(text: string): string {
  return href('search', '', { q: text })
}

/** Changes the query of this page. It makes no step in the history, so Back leaves the page, and comes back to this. */
export function amendQuery({ section, id, query }: Place, change: Readonly<Record<string, string>>): void {
  const entries = Object.entries({ ...Object.fromEntries(query), ...change }).filter(
    ([name, value]) => value !== '' || !(name in change),
  )
  location.replace(href(section, id, Object.fromEntries(entries)))
}

export function usePlace(): Place {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = (): void => setHash(location.hash)
    addEventListener('hashchange', follow)
    follow()
    return () => removeEventListener('hashchange', follow)
  }, [])
  const [, section = '', id = '', search = ''] = /^#\/([^/?]*)\/?([^?]*)(.*)$/.exec(hash) ?? []
  return { section, id: unescaped(id), query: new URLSearchParams(search) }
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}
