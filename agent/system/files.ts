import { chmod, mkdir, open, readFile, rename } from 'node:fs/promises'
import { dirname } from 'node:path'
import { ifMissing, reasonOf } from '../reason.ts'

/** Makes a folder with exactly this mode, whatever the umask. One that exists is left as it is. */
export async function makeFolder(path: string, mode: number): Promise<void> {
  try {
    await mkdir(path, { mode })
    await chmod(path, mode)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'EEXIST') return
    if (code !== 'ENOENT') throw error
    await makeFolder(dirname(path), 0o755)
    await makeFolder(path, mode)
  }
}

/** After a crash the file is the old one or the new one. Its folder lets dnsmasq, which is not root, pass through. */
export async function writeAtomically(path: string, content: string, mode: number): Promise<void> {
  await makeFolder(dirname(path), 0o711)
  const draft = await open(`${path}.new`, 'w', mode)
  try {
    await draft.chmod(mode)
    await draft.writeFile(content)
    await draft.sync()
  } finally {
    await draft.close()
  }
  await rename(`${path}.new`, path)
}

/** Undefined if there is no such file and, when `lenient`, also if it is damaged. */
export async function readJson<T>(path: string, { lenient = false } = {}): Promise<T | undefined> {
  const text = await readFile(path, 'utf8').catch(ifMissing(undefined))
  try {
    return text === undefined ? undefined : JSON.parse(text.replace(/^\ufeff/, ''))
  } catch (cause) {
    if (lenient) return undefined
    throw new Error(`${path} is damaged (${reasonOf(cause)}). Restore it from a backup, or delete it.`, { cause })
  }
}
