import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import axe from 'axe-core'
import { type Browser, chromium, type Locator, type Page } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'

/** A name under which the server is no secure context, as it is none on a LAN without TLS. */
const HOST = 'berth.test'

export const WIDE = { width: 1280, height: 900 }
export const NARROW = { width: 360, height: 740 }

export function launch() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'))
  const executablePath = process.env.BERTH_CHROMIUM ?? onPath.find(existsSync)
  if (!executablePath) throw new Error('Install chromium, or name the browser in BERTH_CHROMIUM.')
  const args = ['--disable-gpu', '--disable-quic', `--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND`]
  return chromium.launch({ executablePath, args: [...args, '--no-proxy-server'] })
}

/** A tab for the running test, which fails if the page throws, breaks its policy, opens an alert or asks elsewhere. */
export async function openTab(browser: Browser, serverUrl: string) {
  const origin = `http://${HOST}:${new URL(serverUrl).port}`
  const page = await browser.newPage({ viewport: WIDE, locale: 'en-GB', timezoneId: 'UTC' })
  const faults: string[] = []
  page.on('pageerror', (error) => faults.push(error.message))
  page.on('dialog', (dialog) => faults.push(`alert: ${dialog.message()}`))
  page.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()))
  page.on('console', (line) => /Content Security|Trusted/i.test(line.text()) && faults.push(line.text()))
  onTestFinished(async () => {
    await page.close()
    expect(faults).toEqual([])
  })
  await page.goto(`${origin}/console`)
  return page
}

export async function logIn(page: Page, user: string, password: string) {
  await page.getByLabel('User').fill(user)
  await page.getByLabel('Password').fill(password)
  await page.keyboard.press('Enter')
}

/** Waits until the page has this heading, and nothing on it is loading. */
export async function arrive(page: Page, heading: string) {
  await page.getByRole('heading', { level: 1, name: heading, exact: true }).waitFor()
  await page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' })
}

export async function follow(page: Page, link: string, heading = link) {
  await page.getByRole('link', { name: link, exact: true }).first().click()
  await arrive(page, heading)
}

export async function search(page: Page, text: string) {
  await page.getByRole('searchbox').fill(text)
  await page.keyboard.press('Enter')
  await arrive(page, text)
}

export function section(page: Page, name: string) {
  return page.getByRole('region', { name, exact: true })
}

/** The page must fit a wide and a narrow screen, and pass axe's checks on both. With BERTH_SCREENSHOTS, pictures of both go to that folder. */
export async function inspect(page: Page, name: string) {
  const folder = process.env.BERTH_SCREENSHOTS
  for (const [size, colorScheme, viewport] of [
    ['narrow', 'dark', NARROW],
    ['wide', 'light', WIDE],
  ] as const) {
    await page.setViewportSize(viewport)
    await page.emulateMedia({ colorScheme })
    if (folder) await page.screenshot({ path: join(folder, `${name}-${size}.png`), fullPage: true })
    expect.soft(await page.evaluate('document.documentElement.scrollWidth'), `${name}, ${size}`).toBe(viewport.width)
    await page.evaluate(`window.axe || (() => { ${axe.source} })()`)
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ preload: false })')
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)
    expect.soft(found, `${name}, ${size}`).toEqual([])
  }
}

/** A tab in which the admin has logged in and gone to a place, such as `networks/ID`. */
export async function asAdmin(browser: Browser, server: { url: string; password: string }, place?: string) {
  const page = await openTab(browser, server.url)
  await logIn(page, 'admin', server.password)
  await arrive(page, 'Overview')
  if (place) await page.goto(new URL(`#/${place}`, page.url()).href)
  return page
}

/** Opens a dialog by its button, fills it in, and confirms it. */
export async function submit(page: Page, button: string, fields: Record<string, string> = {}) {
  await page.getByRole('button', { name: button, exact: true }).click()
  await fillIn(page, fields)
}

export async function fillIn(page: Page, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog')
  for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(new RegExp(`^${label}`)).fill(text)
  await dialog.locator('[type=submit]').click()
}

export function refusal(page: Page) {
  return page.getByRole('dialog').getByRole('alert').innerText()
}

export async function shows(part: Page | Locator, text: string | RegExp) {
  const shown = () => ('goto' in part ? part.getByRole('main') : part).innerText()
  await expect.poll(shown).toMatch(text)
}
