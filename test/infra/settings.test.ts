import { expect, test } from 'vitest'
import { readSettings } from '../../infra/settings.ts'

const read = (values: object) =>
  readSettings(Object.fromEntries(Object.entries(values).map(([name, value]) => [`BERTH_AWS_${name}`, value])))

test('settings are read as people type them, and an empty one is not set', () => {
  expect(read({ DOMAIN: ' https://Cloud.Example.com/Berth/v1/\r', WARM_READS: '20,000', SUBNETS: '' })).toEqual({
    domain: { name: 'cloud.example.com', path: 'Berth/v1', url: 'https://cloud.example.com/Berth/v1' },
    warmThroughput: { readUnitsPerSecond: 20_000 },
  })
  expect(readSettings({ PATH: '/bin' })).toEqual({})
})

test.each([
  [{ DOMIAN: 'a.example.com' }, /BERTH_AWS_DOMIAN.*is no setting.*BERTH_AWS_DOMAIN/],
  [{ DOMAIN: 'http://a.example.com' }, /BERTH_AWS_DOMAIN=http:\/\/a.example.com must be/],
  [{ DOMAIN: 'a.example.com:8443' }, /must be a host name/],
  [{ DOMAIN: 'a.example.com/a//b' }, /must be a host name/],
  [{ DOMAIN: 'a.example.com', CERTIFICATE: 'cert.pem' }, /cert.pem must be the ARN/],
  [{ CERTIFICATE: 'arn:aws:acm:us-east-1:123456789012:certificate/0a' }, /needs BERTH_AWS_DOMAIN/],
  [{ SUBNETS: 'subnet-0123abcd' }, /needs BERTH_AWS_SECURITY_GROUPS/],
  [{ SECURITY_GROUPS: 'sg-0123abcd' }, /needs BERTH_AWS_SUBNETS/],
  [{ SUBNETS: 'vpc-0123abcd', SECURITY_GROUPS: 'default' }, /vpc-0123abcd must be.*\n.*default must be/],
  [{ CA_FILE: 'missing.pem' }, /missing.pem must name a file/],
  [{ CA_FILE: 'package.json' }, /package.json must name a file/],
  [{ WARM_WRITES: '3999' }, /3999 must be a whole number of at least 4000/],
  [{ WARM_READS: '12000.5' }, /at least 12000/],
  [{ RECOVERED_TABLE: 'arn:aws:dynamodb:table/x' }, /must be a table's name/],
  [{ RECOVERED_TABLE: 'back', WARM_READS: '20000' }, /aws dynamodb update-table/],
])('%o is refused', (values, message) => {
  expect(() => read(values)).toThrow(message)
})
