import { XMLParser, XMLValidator } from 'fast-xml-parser'
import { type BerthError, refusal } from '../../core/platform/errors.ts'

export interface XmlElement {
  readonly name: string
  readonly attributes: Readonly<Record<string, string>>
  readonly children: readonly XmlElement[]
  readonly text: string
}

type Node = Record<string, unknown>

const DEEPEST = 8
/** Far more than any route's fields take. A body can hold a million, and parsing them would take seconds. */
const MOST_TAGS = 10_000
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }))
const NAME = /^[A-Za-z_][\w.-]*$/
/** What XML 1.0 cannot carry, even as a reference. */
const UNWRITABLE = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu

// The library's own entity handling stays off: `decode` knows the five that XML predefines, and no others.
const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  removeNSPrefix: true,
  ignoreDeclaration: true,
  ignorePiTags: true,
  processEntities: false,
  parseTagValue: false,
  trimValues: false,
  cdataPropName: '#cdata',
  maxNestedTags: DEEPEST,
})

function malformed(cause: string): BerthError {
  return refusal('invalid', `The body is not well-formed XML: ${cause.replace(/\.$/, '').slice(0, 200)}.`)
}

function tooDeep(): BerthError {
  return refusal('invalid', `The body nests deeper than ${DEEPEST} levels. Flatten it.`)
}

/** The library's own bound lets one more level through. */
function depthOf({ children }: XmlElement): number {
  return 1 + children.reduce((deepest, child) => Math.max(deepest, depthOf(child)), 0)
}

/** The root of a document. One that declares a DTD or an entity is refused before it is parsed. */
export function readXml(document: string): XmlElement {
  if (/<!(?!--|\[CDATA\[)/.test(document)) {
    throw refusal('invalid', 'The body declares a DTD or an entity, which Berth never reads. Send plain XML.')
  }
  if (document.split('<', MOST_TAGS + 2).length > MOST_TAGS + 1) {
    throw refusal('too_large', `The body has more than ${MOST_TAGS} tags. Send one resource at a time.`)
  }
  const verdict = XMLValidator.validate(document.trimStart())
  if (verdict !== true) throw malformed(`line ${verdict.err.line}: ${verdict.err.msg}`)
  let nodes: Node[]
  try {
    nodes = parser.parse(document)
  } catch (error) {
    const { message } = error as Error
    throw /nested tags/i.test(message) ? tooDeep() : malformed(message)
  }
  const [root, second] = elementOf('', nodes).children
  if (root && depthOf(root) > DEEPEST) throw tooDeep()
  if (!root || second) throw malformed('it must have one root element')
  return root
}

function elementOf(name: string, nodes: readonly Node[], attributes: object = {}): XmlElement {
  const children: XmlElement[] = []
  let text = ''
  for (const { ':@': own, ...node } of nodes) {
    for (const [key, content] of Object.entries(node)) {
      if (key === '#text') text += decode(String(content))
      else if (key === '#cdata') text += (content as Node[]).map((part) => part['#text']).join('')
      else children.push(elementOf(key, content as Node[], own as object | undefined))
    }
  }
  const decoded = Object.entries(attributes).map(([key, value]) => [key, decode(String(value))])
  return { name, attributes: Object.fromEntries(decoded), children, text }
}

function decode(text: string): string {
  return text.replace(/&([^&;]*);?/g, (whole, reference: string) => {
    const code = /^#(\d+|x[0-9a-fA-F]+)$/.test(reference) ? Number(`0${reference.slice(1)}`) : -1
    const character = code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : ENTITIES.get(reference)
    if (character && whole.endsWith(';') && !character.match(UNWRITABLE)) return character
    throw malformed(`${whole.slice(0, 40)} is no character or predefined entity; write & as &amp;`)
  })
}

/** An answer as a document. Its first key is the root, and any others, such as `next`, are attributes of that. */
export function writeXml(answer: object): string {
  const [[name, value] = ['answer', {}], ...others] = Object.entries(JSON.parse(JSON.stringify(answer)))
  const simple = others.every(([key, other]) => NAME.test(key) && (other === null || typeof other !== 'object'))
  const attributes = others.map(([key, other]) => (other === null ? '' : ` ${key}="${escaped(String(other))}"`))
  const root = simple
    ? element(name, value, attributes.join(''))
    : element('answer', Object.fromEntries([[name, value], ...others]))
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`
}

function element(key: string, value: unknown, more = ''): string {
  const [name, attributes] = NAME.test(key) ? [key, more] : ['entry', ` key="${escaped(key)}"${more}`]
  if (value === null) return `<${name}${attributes} nil="true"/>`
  const item = /^(.+?(?:ss(?=es$)|[^ns](?=s$)))/.exec(name)?.[1] ?? 'item'
  const content = Array.isArray(value)
    ? value.map((member) => element(item, member))
    : typeof value === 'object'
      ? Object.entries(value).map(([field, member]) => element(field, member))
      : [escaped(String(value))]
  return `<${name}${attributes}>${content.join('')}</${name}>`
}

function escaped(text: string): string {
  return text.replace(UNWRITABLE, '\ufffd').replace(/[&<>"\t\n\r]/g, (character) => `&#${character.charCodeAt(0)};`)
}
