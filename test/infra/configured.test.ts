import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { rootCertificates } from 'node:tls'
import { beforeAll, expect, test } from 'vitest'
import { synthesize } from './synthesize.ts'

const CERTIFICATE = 'arn:aws:acm:us-east-1:123456789012:certificate/0a1b'

let stack: Awaited<ReturnType<typeof synthesize>>
beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'berth-ca-'))
  writeFileSync(join(folder, 'site.pem'), rootCertificates[0])
  const settings = {
    BERTH_AWS_DOMAIN: 'cloud.example.com/berth',
    BERTH_AWS_CERTIFICATE: CERTIFICATE,
    BERTH_AWS_SUBNETS: 'subnet-0123abcd, subnet-4567abcd',
    BERTH_AWS_SECURITY_GROUPS: 'sg-0123abcd',
    BERTH_AWS_CA_FILE: join(folder, 'site.pem'),
    BERTH_AWS_WARM_WRITES: '20000',
  }
  stack = await synthesize('production', { settings }).finally(() => rmSync(folder, { recursive: true }))
})

test('under a mapped domain, the printed address and the catalog have the path and no double slash', () => {
  expect(stack.outputs).toMatchObject({
    authUrl: 'https://cloud.example.com/berth/identity/v3',
    domainTarget: 'd-1.invalid',
  })
  expect(stack.all('ApiMapping')[0].inputs.apiMappingKey).toBe('berth')
  expect(stack.all('DomainName')[0].inputs.domainNameConfiguration.certificateArn).toBe(CERTIFICATE)
  expect(stack.all('Record')).toEqual([])
  const api = stack.all('Function').find(({ name }) => name.includes('ApiRoute'))
  expect(api.inputs.environment.variables.BERTH_PUBLIC_URL).toBe('https://cloud.example.com/berth')
})

test("every function runs in the VPC, may join it, and trusts the site's certificate authority", () => {
  expect(stack.all('Function')).toHaveLength(4)
  for (const { inputs } of stack.all('Function')) {
    expect(inputs.vpcConfig).toEqual({
      subnetIds: ['subnet-0123abcd', 'subnet-4567abcd'],
      securityGroupIds: ['sg-0123abcd'],
    })
    const role = stack.all('Role').find(({ arn }) => arn === inputs.role)
    expect(role.inputs.managedPolicyArns.join()).toContain('AWSLambdaVPCAccessExecutionRole')
    expect(inputs.environment.variables.NODE_EXTRA_CA_CERTS).toBe('/var/task/ca.pem')
  }
  for (const { copyFiles } of stack.builds) expect(copyFiles).toMatchObject([{ to: 'ca.pem' }])
})

test('the table is warmed, and a lower figure cannot replace it with an empty one', () => {
  const [table] = stack.all('Table')
  expect(table.inputs.warmThroughput).toEqual({ writeUnitsPerSecond: 20_000 })
  expect(stack.locked).toEqual([table.name])
})
