import { readXml } from '../../../functions/services/xml.ts'

const MANILA_FAULTS =
  /^(badRequest|unauthorized|forbidden|itemNotFound|conflictingRequest|overLimit|notImplemented|serviceUnavailable|computeFault)$/

/** How each dialect's clients find the message of an error. */
const READERS = {
  identity: ({ status, body }) => body.error.code === status && body.error.title && body.error.message,
  network: ({ body }) => body.NeutronError.type && body.NeutronError.message,
  share({ status, body }) {
    const [[name, fault]] = Object.entries(body)
    return MANILA_FAULTS.test(name) && fault.code === status && fault.message
  },
  services({ status, body, text }) {
    const error = body?.error ?? Object.fromEntries(readXml(text).children.map((child) => [child.name, child.text]))
    return Number(error.status) === status && error.code && error.message
  },
}

function problem({ status, body, headers }) {
  return (
    headers.get('Content-Type') === 'application/problem+json' && body.status === status && body.code && body.detail
  )
}

/** The message of an error, if it has the form of the dialect that a path belongs to. */
export function messageOf(path: string, answer): string | undefined {
  const dialect = new URL(path, 'http://berth.test').pathname.split('/')[1]
  try {
    return (Object.hasOwn(READERS, dialect) ? READERS[dialect] : problem)(answer) || undefined
  } catch {
    return undefined
  }
}
