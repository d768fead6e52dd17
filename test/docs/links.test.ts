import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import GithubSlugger from 'github-slugger'
import { marked } from 'marked'
import { expect, test } from 'vitest'

const root = fileURLToPath(new URL('../..', import.meta.url))
const read = (file: string) => readFileSync(join(root, file), 'utf8')

const files = readdirSync(root, { withFileTypes: true })
  .filter(({ name }) => !/^(\.|node_modules$|dist$)/.test(name))
  .flatMap((entry) =>
    entry.isDirectory()
      ? readdirSync(join(root, entry.name), { recursive: true }).map((name) => join(entry.name, name))
      : entry.name,
  )
const pages = new Map(files.filter((file) => file.endsWith('.md')).map((file) => [file, parse(file)]))

/** A page's anchors as GitHub makes them, and its relative links as paths from the root. */
function parse(page: string) {
  const slugger = new GithubSlugger()
  const anchors = new Set<string>()
  const links: { href: string; file: string; anchor?: string }[] = []
  marked.walkTokens(marked.lexer(read(page)), (token) => {
    if (token.type === 'heading') anchors.add(slugger.slug(token.text))
    if ((token.type === 'link' || token.type === 'image') && !URL.canParse(token.href)) {
      const [path, anchor] = token.href.split('#')
      links.push({ href: token.href, file: path ? relative(root, join(root, dirname(page), path)) : page, anchor })
    }
  })
  return { anchors, links }
}

test('every relative link leads to a file, and every anchor to a heading', () => {
  const links = [...pages].flatMap(([page, { links }]) => links.map((link) => ({ page, ...link })))
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(root, file)) || (anchor && !pages.get(file)?.anchors.has(anchor)),
  )
  expect(links).not.toEqual([])
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([])
})

test('the README lists every page of the manual', () => {
  const listed = pages.get('README.md').links.map(({ file }) => file)
  expect([...pages.keys()].filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([])
})

test('every page that the source names exists', () => {
  const missing = files
    .filter((file) => /\.(m?[jt]s|tsx|py)$/.test(file))
    .flatMap((file) => (read(file).match(/\bdocs\/[\w/-]+\.md/g) ?? []).map((page) => ({ file, page })))
    .filter(({ page }) => !pages.has(page))
  expect(missing).toEqual([])
})
