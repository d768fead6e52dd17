import { nonce } from './nonce.ts'

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

/** Like JSON.parse, but an integer that a number cannot hold becomes a bigint. IPv6 subnets have such counts. */
export function parseJson(text: string): unknown {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text)
  const mark = nonce()
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  )
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  )
}

/** Like JSON.stringify, but a bigint is written as a number with all of its digits. */
export function toJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent)
  } catch {
    // Few documents hold a bigint, and a replacer is slow. No user's text can hold a mark that is made up now.
    const mark = nonce()
    const marked = JSON.stringify(value, (_, item: unknown) => (typeof item === 'bigint' ? mark + item : item), indent)
    return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1')
  }
}
