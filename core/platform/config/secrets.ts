import type { Sections } from './settings.ts'

const HIDDEN = '********'
const SECRET_KEY = /passw|secret|(pass|phrase|pwd|token|credentials?|key)$/

/** A value as it may be shown: hidden if its key sounds like a secret's, and any URL without its password. */
export function shownValue(key: string, value: string): string {
  return SECRET_KEY.test(key) ? HIDDEN : value.replace(/(:\/\/[^\s/:@]*:)\S*@/g, `$1${HIDDEN}@`)
}

export function withoutSecrets(sections: Sections): Sections {
  const shown = (values: Sections[string]): Sections[string] =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, shownValue(key, value)]))
  return Object.fromEntries(Object.entries(sections).map(([name, values]) => [name, shown(values)]))
}

/** Whether a value was copied from where it was shown, and so has lost its secret. */
export function isHidden(value: string): boolean {
  return value === HIDDEN || value.includes(`:${HIDDEN}@`)
}
