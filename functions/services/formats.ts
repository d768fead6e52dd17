import { accepts } from 'hono/accepts'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import * as v from 'valibot'
import { cidr, ipAddress, macAddress, parse, text } from '../../contract/values.ts'
import { refusal } from '../../core/platform/errors.ts'
import type { Field, Fields, FieldTypes, Values } from '../../core/services/plugin.ts'
import { sendable } from '../http/answer-size.ts'
import { readJson, readText } from '../http/body.ts'
import type { Exchange } from '../http/env.ts'
import { json } from '../http/json.ts'
import { readXml, writeXml, type XmlElement } from './xml.ts'

const list = <T>(item: v.GenericSchema<T>): v.GenericSchema<T[]> =>
  v.pipe(v.array(item, 'must be a list'), v.maxLength(255, 'must have at most 255 items'))

const SCHEMAS: { [T in keyof FieldTypes]: v.GenericSchema<FieldTypes[T]> } = {
  text: text(),
  texts: list(text()),
  integer: v.pipe(v.number('must be a whole number'), v.safeInteger('must be a whole number')),
  boolean: v.boolean('must be true or false'),
  address: ipAddress,
  addresses: list(ipAddress),
  cidr,
  mac: macAddress,
}

function sendsXml(c: Exchange): boolean {
  return /^(application|text)\/([\w.-]+\+)?xml\s*(;|$)/i.test(c.req.header('Content-Type') ?? '')
}

/** Answers in the format that Accept prefers, and where it has no preference, in that of the request. */
export function respond(c: Exchange, answer: object, status: ContentfulStatusCode): Response {
  const supports = ['application/json', 'application/xml', 'text/xml']
  const own = sendsXml(c) ? 'application/xml' : 'application/json'
  const type = accepts(c, { header: 'Accept', supports: [own, ...supports], default: own })
  c.header('Vary', 'Accept, Content-Type')
  if (type === 'application/json') return json(c, answer, status)
  return c.body(sendable(writeXml(answer)), status, { 'Content-Type': `${type}; charset=utf-8` })
}

/** The fields of the one object that a request carries, from JSON or XML. In JSON, no body means no fields. */
export async function readFields(c: Exchange, name: string, fields: Fields): Promise<Values<Fields>> {
  const body = await readText(c)
  const given = sendsXml(c) ? fromXml(readXml(body), fields) : body === '' ? { [name]: {} } : await readJson(c)
  return parse(bodySchema(name, fields), given)[name] as Values<Fields>
}

export function bodySchema(name: string, fields: Fields): v.GenericSchema<unknown, Record<string, unknown>> {
  const entries = Object.entries(fields).map(([key, field]) => [key, schemaOf(field)])
  const object = v.pipe(
    v.custom((value) => !Array.isArray(value), 'must be an object'),
    v.strictObject(Object.fromEntries(entries), 'must be an object'),
  )
  return v.strictObject({ [name]: object }, 'must be an object')
}

function schemaOf({ type, required, nullable }: Field): v.GenericSchema {
  const schema: v.GenericSchema = nullable ? v.nullable(SCHEMAS[type]) : SCHEMAS[type]
  return required ? schema : v.optional(schema)
}

/** A field is a child of the root or an attribute of it. XML has only text, so the declaration gives the type. */
function fromXml(root: XmlElement, fields: Fields): object {
  const attributes = Object.entries(root.attributes).map(([name, text]) => ({
    name,
    text,
    attributes: {},
    children: [],
  }))
  if (root.text.trim() !== '')
    throw refusal('invalid', `<${root.name}> holds loose text. Put each field in an element.`)
  const values = new Map<string, unknown>()
  for (const element of [...attributes, ...root.children]) {
    if (values.has(element.name)) throw refusal('invalid', `The field ${element.name} is given twice. Give it once.`)
    values.set(element.name, typed(element, fields[element.name]?.type))
  }
  return { [root.name]: Object.fromEntries(values) }
}

/** What does not fit its type is passed on as it is, for the schema to refuse. */
function typed({ attributes, children, text }: XmlElement, type: Field['type'] | undefined): unknown {
  const word = text.trim()
  if (attributes.nil === 'true') return null
  if ((type === 'texts' || type === 'addresses') && word === '') {
    return children.map((child) => typed(child, type === 'texts' ? 'text' : 'address'))
  }
  if (children.length > 0) return {}
  if (type === 'integer' && /^-?\d+$/.test(word)) return Number(word)
  if (type === 'boolean' && /^(true|false|1|0)$/.test(word)) return word === 'true' || word === '1'
  return type === 'text' ? text : word
}
