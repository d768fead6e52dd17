import { X509Certificate } from 'node:crypto'
import { readFileSync } from 'node:fs'
import * as v from 'valibot'

/** How one stage differs from the default deployment. SST loads the variables from `.env` and `.env.STAGE`. */
export interface Settings {
  readonly domain?: { name: string; path?: string; url: string; certificate?: string }
  readonly vpc?: { privateSubnets: string[]; securityGroups: string[] }
  readonly caFile?: string
  readonly warmThroughput?: { readUnitsPerSecond?: number; writeUnitsPerSecond?: number }
  readonly recoveredTable?: string
}

const PREFIX = 'BERTH_AWS_'

const matching = (pattern: RegExp, rule: string): v.GenericSchema<string> => v.pipe(v.string(), v.regex(pattern, rule))

function ids(kind: string): v.GenericSchema<string, string[]> {
  return v.pipe(
    v.string(),
    v.transform((list) => [...new Set(list.split(/[\s,]+/).filter(Boolean))]),
    v.check(
      (list) => list.length > 0 && list.every((id) => new RegExp(`^${kind}-[\\da-f]{8,17}$`).test(id)),
      `must be ids such as ${kind}-0123abcd, separated by commas`,
    ),
  )
}

function units(least: number): v.GenericSchema<string, number> {
  return v.pipe(
    v.string(),
    v.transform((text) => Number(text.replace(/[,_](?=\d{3}(\D|$))/g, ''))),
    v.check(
      (number) => Number.isSafeInteger(number) && number >= least,
      `must be a whole number of at least ${least}, which every table takes from the start`,
    ),
  )
}

const Variables = v.partial(
  v.object({
    DOMAIN: matching(
      /^(https:\/\/)?([a-z\d]([a-z\d-]*[a-z\d])?\.)+[a-z][a-z\d-]+(\/\w[\w.-]*)*\/?$/i,
      'must be a host name with no port, and perhaps a path, such as berth.example.com or example.com/berth',
    ),
    CERTIFICATE: matching(
      /^arn:aws[\w-]*:acm:[\w-]+:\d{12}:certificate\/[\w-]+$/,
      "must be the ARN of a certificate in ACM, in the deployment's region",
    ),
    SUBNETS: ids('subnet'),
    SECURITY_GROUPS: ids('sg'),
    CA_FILE: v.pipe(v.string(), v.check(holdsCertificate, 'must name a file of certificates in PEM format')),
    WARM_READS: units(12_000),
    WARM_WRITES: units(4000),
    RECOVERED_TABLE: matching(/^[\w.-]{3,255}$/, "must be a table's name, not its ARN"),
  }),
)

const NEEDS = { CERTIFICATE: 'DOMAIN', SUBNETS: 'SECURITY_GROUPS', SECURITY_GROUPS: 'SUBNETS' }

/** Throws one error that lists every mistake. */
export function readSettings(environment: Record<string, string | undefined>): Settings {
  const given = Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) =>
      name.startsWith(PREFIX) && value?.trim() ? [[name.slice(PREFIX.length), value.trim()]] : [],
    ),
  )
  const parsed = v.safeParse(Variables, given)
  const wrong = (parsed.issues ?? []).map((issue): Mistake => [String(v.getDotPath(issue)), issue.message])
  const lines = [...wrong, ...misfits(given)].map(([name, rule]) => `${PREFIX}${name}=${given[name]} ${rule}.`)
  if (!parsed.success || lines.length > 0) throw new Error(lines.join('\n'))
  const { DOMAIN, CERTIFICATE, SUBNETS, SECURITY_GROUPS, WARM_READS, WARM_WRITES, ...rest } = parsed.output
  return {
    domain: DOMAIN ? { ...addressOf(DOMAIN), certificate: CERTIFICATE } : undefined,
    vpc: SUBNETS && SECURITY_GROUPS && { privateSubnets: SUBNETS, securityGroups: SECURITY_GROUPS },
    caFile: rest.CA_FILE,
    warmThroughput:
      WARM_READS || WARM_WRITES ? { readUnitsPerSecond: WARM_READS, writeUnitsPerSecond: WARM_WRITES } : undefined,
    recoveredTable: rest.RECOVERED_TABLE,
  }
}

type Mistake = [name: string, rule: string]

/** Names that are no setting, and settings that do not fit the others. */
function* misfits(given: Record<string, string>): Generator<Mistake> {
  const known = Object.keys(Variables.entries)
  for (const name of Object.keys(given)) {
    if (!known.includes(name)) yield [name, `is no setting. Use ${known.map((each) => PREFIX + each).join(', ')}`]
    if (name.startsWith('WARM_') && given.RECOVERED_TABLE) {
      yield [name, 'does not apply to a recovered table. Remove it, and warm that with `aws dynamodb update-table`']
    }
  }
  for (const [name, other] of Object.entries(NEEDS)) {
    if (given[name] && !given[other]) yield [name, `needs ${PREFIX}${other} too`]
  }
}

function addressOf(domain: string): { name: string; path?: string; url: string } {
  const { hostname, pathname, href } = new URL(`https://${domain.replace(/^https:\/\//i, '')}`)
  return { name: hostname, path: pathname.replace(/^\/|\/$/g, '') || undefined, url: href.replace(/\/$/, '') }
}

function holdsCertificate(file: string): boolean {
  try {
    // As text, because Node takes no DER file for extra authorities.
    return Boolean(new X509Certificate(readFileSync(file, 'utf8')))
  } catch {
    return false
  }
}

export const settings: Settings = readSettings(process.env)
