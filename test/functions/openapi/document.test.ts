import { expect, test } from 'vitest'
import { nativeRoutes } from '../../../contract/native/routes.ts'
import { FIELDS } from '../../../contract/neutron/stored.ts'
import { parseSignature } from '../../../contract/route.ts'
import { API_URL, openApi } from '../../support/api.ts'
import { createWorld } from '../../support/world.ts'

async function served() {
  return (await openApi(await createWorld()).anonymous.get('/v1/openapi.json')).body
}

test('it needs no token, and has every native route with its body and its answer', async () => {
  const document = await served()
  expect(document).toMatchObject({ openapi: '3.1.0', servers: [{ url: API_URL }] })
  for (const [signature, { summary, body, answer, status = 200 }] of Object.entries(nativeRoutes)) {
    const { method, path } = parseSignature(signature)
    const operation = document.paths[`/v1${path.replace(/:(\w+)/g, '{$1}')}`][method.toLowerCase()]
    expect(operation.summary).toBe(summary)
    expect('requestBody' in operation, path).toBe(body !== undefined)
    expect('content' in operation.responses[answer ? status : 204], path).toBe(answer !== undefined)
  }
})

test('ids are unique, references resolve, and no two paths differ only in their parameters', async () => {
  const document = await served()
  const ids = Object.values(document.paths).flatMap((path) => Object.values(path).map((each) => each.operationId))
  const shapes = Object.keys(document.paths).map((path) => path.replace(/{\w+}/g, '{}'))
  for (const shape of shapes) expect(shape).toMatch(/^(\/([\w.-]+|{}))+$/)
  for (const list of [ids, shapes]) expect(list.filter((each, n) => list.indexOf(each) !== n)).toEqual([])
  for (const [, target] of JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]+)"/g)) {
    expect(document).toHaveProperty(target.split('/'))
  }
})

test('values that code reads are given the type that it accepts', async () => {
  const { paths, components } = await served()
  const limit = paths['/v1/events'].get.parameters.find(({ name }) => name === 'limit')
  expect(limit.schema).toEqual({ type: 'integer', minimum: 1, maximum: 1000, default: 500 })
  expect(components.schemas.PortChange.properties['binding:host_id']).not.toHaveProperty('default')
  expect(components.schemas.NewNetwork.properties).toMatchObject({
    name: { type: 'string', maxLength: 255 },
    shared: { type: 'boolean' },
    mtu: { type: 'integer', minimum: 0 },
    segments: { type: 'array', items: { type: 'object' } },
  })
  for (const [name, { properties }] of Object.entries(components.schemas).filter(([name]) =>
    /^New|Change$/.test(name),
  )) {
    for (const [field, schema] of Object.entries(properties)) expect(schema, `${name}.${field}`).not.toEqual({})
  }
})

test("the typed answers have exactly the fields that Neutron's tables show", async () => {
  const { schemas } = (await served()).components
  const titles = {
    segment_range: 'NetworkSegmentRange',
    subnet_pool: 'Subnetpool',
    network: 'Network',
    segment: 'Segment',
    subnet: 'Subnet',
    port: 'Port',
    address_scope: 'AddressScope',
    rbac_policy: 'RbacPolicy',
    security_group: 'SecurityGroup',
    security_group_rule: 'SecurityGroupRule',
    address_group: 'AddressGroup',
  }
  for (const [kind, fields] of Object.entries(FIELDS)) {
    const { properties, required } = schemas[titles[kind]]
    const shown = Object.entries(fields).filter(([, { hidden }]) => !hidden)
    expect(Object.keys(properties).sort()).toEqual(shown.map(([field]) => field).sort())
    for (const [field, { admin }] of shown) if (admin) expect(required).not.toContain(field)
  }
})
