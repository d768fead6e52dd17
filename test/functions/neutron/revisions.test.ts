import { expect, test } from 'vitest'
import { openNeutron, outcome } from './neutron.ts'

async function oneOfEach() {
  const neutron = await openNeutron()
  const { admin } = neutron
  const network = await admin.create('network')
  const network_id = network.id
  const made = {
    port: await admin.create('port', { network_id }),
    subnet: await neutron.subnet('10.0.0.0/24', { network_id }),
    segment: await admin.create('segment', { network_id, network_type: 'vxlan' }),
    subnetpool: await admin.create('subnetpool', { name: 'pool', prefixes: ['10.0.0.0/8'] }),
    network_segment_range: await admin.create('network_segment_range', { network_type: 'gre', minimum: 1, maximum: 9 }),
    network,
  }
  return { ...neutron, made }
}

test('revisions start where they do in Neutron, and a network counts its segments and subnets', async () => {
  const { admin, made } = await oneOfEach()
  expect(Object.values(made).map((each) => each.revision_number)).toEqual([1, 0, 1, 0, 0, 1])
  expect((await admin.read(`networks/${made.network.id}`)).revision_number).toBe(3)
  expect((await admin.update('port', made.port.id, {})).revision_number).toBe(1)
  expect((await admin.update('port', made.port.id, { name: '' })).revision_number).toBe(2)
})

test('If-Match holds an update or a delete to a revision', async () => {
  const { admin, made } = await oneOfEach()
  for (const [kind, { id }] of Object.entries(made)) {
    const path = `${kind}s/${id}`
    const { revision_number } = await admin.read(path)
    const send = async (method, tag) =>
      outcome(await admin.send(method, path, { [kind]: { name: 'new' } }, { 'If-Match': tag }))
    expect(await send('PUT', 'revision_number=latest')).toBe('400 BadRequest')
    expect(await send('PUT', `revision_number=${revision_number}`), kind).toBe('200')
    expect(await send('PUT', `revision_number=${revision_number}`), kind).toBe('412 RevisionNumberConstraintFailed')
    expect(await send('DELETE', `revision_number=${revision_number}`), kind).toBe('412 RevisionNumberConstraintFailed')
    expect(await send('DELETE', '"another-tag"'), kind).toBe('204')
  }
})

test('tags are set, tested and removed, and each change is a revision', async () => {
  const { admin, made } = await oneOfEach()
  const path = `ports/${made.port.id}/tags`
  const send = async (method, rest = '', body?) => outcome(await admin.send(method, path + rest, body))
  expect((await admin.send('PUT', path, { tags: ['a', 'b'] })).body).toEqual({ tags: ['a', 'b'] })
  for (let time = 0; time < 2; time++)
    expect(await admin.send('PUT', `${path}/c%2Fd.json`)).toMatchObject({ status: 201, text: 'null' })
  expect(await admin.read(`ports/${made.port.id}`)).toMatchObject({ tags: ['a', 'b', 'c/d.json'], revision_number: 3 })
  expect([await send('GET', '/a'), await send('DELETE', '/a')]).toEqual(['204', '204'])
  expect([await send('GET', '/a'), await send('DELETE', '/a')]).toEqual(['404 TagNotFound', '404 TagNotFound'])
  expect(await send('PUT', `/${'t'.repeat(256)}`)).toBe('400 InvalidInput')
  expect(await send('PUT', '', { tags: ['a', 'a'] })).toBe('400 InvalidInput')
  expect([await send('DELETE'), await admin.read(path)]).toEqual(['204', []])
  expect(outcome(await admin.send('PUT', `segments/${made.segment.id}/tags/x`))).toBe('404 HTTPNotFound')
})

test('tags and DHCP options that are added at once are all kept', async () => {
  const { admin, made } = await oneOfEach()
  const words = ['a', 'b', 'c', 'd', 'e', 'f']
  for (const kind of ['network', 'subnet', 'port', 'subnetpool', 'network_segment_range']) {
    const path = `${kind}s/${made[kind].id}/tags`
    await Promise.all(words.map((tag) => admin.send('PUT', `${path}/${tag}`)))
    expect((await admin.read(path)).sort(), kind).toEqual(words)
  }
  const edit = (opt_name, opt_value) =>
    admin.update('port', made.port.id, { extra_dhcp_opts: [{ opt_name, opt_value }] })
  await Promise.all(words.map((word) => edit(word, 'on')))
  expect((await edit('a', null)).extra_dhcp_opts.map((option) => option.opt_name).sort()).toEqual(words.slice(1))
})
