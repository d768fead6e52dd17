import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readXml, writeXml } from '../../../functions/services/xml.ts'
import { openSite } from '../../core/services/site.ts'

const XML = { 'Content-Type': 'application/xml' }
const NETWORKS = '/services/v1/flat/networks'

test('fields are typed by their declaration, as elements or attributes', async () => {
  const { api } = await openSite()
  const body = `\ufeff<?xml version="1.0" encoding="UTF-8"?>
    <network xmlns="urn:example" vlan="12">
      <!-- a comment -->
      <name>007 <![CDATA[<&amp;>]]>&#x41;&#066;</name>
      <cidr> 10.1.0.0/24 </cidr>
      <gateway nil="true"/>
      <dns><item>10.0.0.53</item></dns>
      <firewall>false</firewall>
    </network>`
  const { network } = (await api.admin.post(NETWORKS, body, { ...XML, Accept: 'application/json' })).body
  expect(network).toMatchObject({ name: '007 <&amp;>AB', vlan: 12, gateway: null, dns: ['10.0.0.53'], firewall: false })
})

test('what is not plain, well-formed XML of the right shape is refused, in XML', async () => {
  const { api } = await openSite()
  const cases = [
    ['<!DOCTYPE network><network/>', /DTD/],
    ['<!DOCTYPE network [<!ENTITY a "b">]><network><name>&a;</name></network>', /DTD/],
    ['<network><!ENTITY a "b"></network>', /DTD/],
    ['<network><name>&nbsp;</name></network>', /predefined entity/],
    ['<network><name>&#0;</name></network>', /predefined entity/],
    ['<network><name>a</network>', /line 1/],
    ['<network/><network/>', /well-formed/],
    [`<network>${'<a>'.repeat(50)}${'</a>'.repeat(50)}</network>`, /8 levels/],
    ['{"network": {}}', /well-formed/],
    ['<network>lab</network>', /loose text/],
    ['<network vlan="1"><vlan>2</vlan></network>', /given twice/],
    ['<network><vlan>ten</vlan></network>', /whole number, not 'ten'/],
    ['<network><name><b>x</b></name></network>', /must be text/],
    ['', /well-formed/],
    ['<net/>', /Missing field network/],
  ] as const
  for (const [body, message] of cases) {
    const answer = await api.admin.post(NETWORKS, body, XML)
    expect(answer.status, body).toBe(400)
    expect(readXml(answer.text).children.find(({ name }) => name === 'message').text).toMatch(message)
  }
})

test('Accept chooses the format by its weights, and the request breaks a tie', async () => {
  const { api } = await openSite()
  const typeFor = async (Accept, more = {}) =>
    (await api.admin.get(NETWORKS, { Accept, ...more })).headers.get('Content-Type').split(';')[0]
  expect(await typeFor('*/*')).toBe('application/json')
  expect(await typeFor('*/*', XML)).toBe('application/xml')
  expect(await typeFor('text/xml')).toBe('text/xml')
  expect(await typeFor('application/json;q=0.5, application/xml')).toBe('application/xml')
  expect(await typeFor('application/xml;q=0.5, application/json', XML)).toBe('application/json')
})

test('an answer has one shape', () => {
  expect(writeXml({ vnics: [{ addresses: ['a'], host: null, 'odd key': '\0' }], next: 'x"' })).toContain(
    '<vnics next="x&#34;"><vnic><addresses><address>a</address></addresses><host nil="true"/><entry key="odd key">\ufffd</entry></vnic></vnics>',
  )
})

test('any text survives being written and read', () => {
  const pieces = fc.constantFrom(
    '<',
    '>',
    '&',
    '&amp;',
    '"',
    "'",
    ']]>',
    '<!DOCTYPE',
    '\r\n',
    ' ',
    '1',
    'é',
    '😀',
    '--',
  )
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (name) => readXml(writeXml({ vnic: { name } })).children[0].text === name),
    { seed: 1 },
  )
})
