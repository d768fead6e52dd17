type Read<Page> = (after: string | undefined) => Promise<Page>

/** The pages of a list in which each page's `next` is the `after` of the one that follows. */
export async function* eachPage<Page>(read: Read<Page>): AsyncGenerator<Page> {
  let after: string | undefined
  do {
    const page = await read(after)
    after = (page as { next?: string | null }).next ?? undefined
    yield page
  } while (after)
}

export async function everyPage<Page>(read: Read<Page>): Promise<Page[]> {
  const pages: Page[] = []
  for await (const page of eachPage(read)) pages.push(page)
  return pages
}
