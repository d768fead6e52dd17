// The direction of imports, types included. `npm run lint` enforces it.

/** What each top-level folder may import, besides itself. */
const MAY_IMPORT = {
  openstack: [],
  // Only for the types of what it is passed.
  core: ['openstack/(cloud|identity|neutron|nova|placement).ts'],
  // The wire format reads addresses and names what is stored. It calls none of the rules.
  contract: [
    'core/ip/',
    'core/platform/(access|errors|context|store/resource|check/finding).ts',
    'core/hosts/agents.ts',
    'core/.*/(model|view).ts',
  ],
  functions: ['contract/', 'core/', 'openstack/'],
  local: ['contract/', 'core/', 'functions/', 'openstack/'],
  client: ['contract/', 'openstack/keystone.ts'],
  agent: ['client/', 'contract/', 'core/ip/'],
}

/**
 * The parts of a folder, lowest first. A part imports only those before it; a higher one registers with a lower. What
 * is not listed comes before them all.
 */
const ORDER = {
  core: 'ip platform identity network hosts dhcp placement nova services security share search webhooks domains operations',
  'core/platform': 'store tasks check config events quota rbac',
  'core/network': 'allocation topology ports pools segments subnets sharing networks history check domain',
  'core/services': 'networks plugins vnics floating compute held-ports lost-ports cleanup check domain',
  'core/share': 'backends types counts quotas jobs servers networks shares check domain',
  'core/operations': 'maps status inventory check backup',
}

/** The parser does not read its JSX, so biome.json holds the rule for it. */
const CONSOLE = '^functions/console/ui/'
/** It publishes the types of plug-ins, which are declared beside the code that calls them. */
const PLUGIN_TYPES = '^client/plugin.ts'
/** They name the types of everything in the platform, and everything there takes a context. */
const PLATFORM_TYPES = '^core/platform/(context|domain).ts'

const forbid = (name, from, to) => ({ name, severity: 'error', from, to })

function inOrder([folder, order]) {
  const parts = order.split(' ')
  const among = (some) => `^${folder}/(${some.join('|')})[/.]`
  return [
    forbid(`${folder}-order`, { path: `^${folder}/`, pathNot: [among(parts), PLATFORM_TYPES] }, { path: among(parts) }),
    ...parts.map((part, n) => forbid(`${folder}-order`, { path: among([part]) }, { path: among(parts.slice(n + 1)) })),
  ]
}

function confined([folder, allowed]) {
  const to = { path: '^[a-z]+/', pathNot: `^(${[`${folder}/`, ...allowed].join('|')})`, dependencyTypes: ['local'] }
  return forbid(`${folder}-imports`, { path: `^${folder}/`, pathNot: PLUGIN_TYPES }, to)
}

export default {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(confined),
    ...Object.entries(ORDER).flatMap(inOrder),
    forbid('core-knows-no-http', { path: '^core/' }, { path: 'node_modules/(hono|sst)/|^https?$' }),
  ],
  options: { parser: 'swc', doNotFollow: { path: 'node_modules' }, exclude: ['^dist/', CONSOLE] },
}
