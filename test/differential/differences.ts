import type { Outcome } from './player.ts'
import type { Step } from './steps.ts'

type Match = (step: Step, neutron: Outcome, berth: Outcome) => boolean

const brief = ({ status, error }: Outcome) => `${status} ${error ?? ''}`.trim()

/** A request whose text matches, and that gets exactly these two answers. */
function answers(request: RegExp, fromNeutron: string, fromBerth: string): Match {
  return ({ method, path, body }, neutron, berth) =>
    request.test(`${method} ${path} ${JSON.stringify(body)}`) &&
    brief(neutron) === fromNeutron &&
    brief(berth) === fromBerth
}

/** The one difference in a write's answer after which both servers still hold the same. */
export const POOL_UPDATE = "The answer to a subnet pool's update"

const asText = (body: unknown) =>
  Object.entries(body)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}=${value}`)
    .join()

/** Where Berth differs on purpose. Each key is a phrase of docs/reference/neutron.md, which gives the reason. */
export const DIFFERENCES: Record<string, Match> = {
  'A port with a host on a network without segments': (_step, neutron, berth) =>
    JSON.stringify(neutron) === JSON.stringify(berth).replaceAll('"binding_failed"', '"unbound"'),
  [POOL_UPDATE]: ({ method, path }, neutron, berth) =>
    method === 'PUT' &&
    path.startsWith('subnetpools') &&
    !neutron.error &&
    !berth.error &&
    asText(neutron.body) === asText(berth.body),
  'An IPv6 subnet from a pool that names its `cidr`': ({ body }, neutron, berth) =>
    /"subnetpool_id".*"cidr"/.test(JSON.stringify(body)) &&
    neutron.status === 201 &&
    JSON.stringify(neutron) === JSON.stringify(berth).replace('::1"', '::"').replace('::2"', '::1"'),
  'An IPv6 name server is echoed': (_step, neutron, berth) =>
    JSON.stringify(neutron).replace(/(:0)+::53"/, '::53"') === JSON.stringify(berth),
  'A prefix that a pool cannot give': answers(
    /^POST subnets/,
    '500 SubnetAllocationError',
    '409 SubnetAllocationError',
  ),
  'names the SLAAC address of its own MAC': answers(
    /^POST ports.*f816:3eff/,
    '400 AllocationOnAutoAddressSubnet',
    '201',
  ),
  'Allocation pools need a `cidr`': answers(/^POST subnets.*subnetpool_id.*allocation_pools/, '400 BadRequest', '201'),
  'A service type must begin with': answers(/service_types":\["\w+:/, '400 InvalidSubnetServiceType', '201'),
  'destination with host bits': answers(/"destination":"[\d.]+[1-9]\/24/, '400 HTTPBadRequest', '201'),
  'are not filters': answers(/^GET (ports.*vnic_type|segments.*segmentation_id)=/, '400 HTTPBadRequest', '200'),
  'A service type without a colon': answers(/service_types/, '400 InvalidSubnetServiceType', '400 HTTPBadRequest'),
  'A malformed `cidr`': answers(/^POST subnets.*"cidr":"[\d.]+(\/33)?"/, '400 InvalidInput', '400 HTTPBadRequest'),
  'the network or broadcast address as its gateway': answers(
    /^POST subnets.*subnetpool_id.*gateway_ip/,
    '409 IpamValueInvalid',
    '400 InvalidInput',
  ),
  'prefixes of the other IP version': answers(
    /^PUT subnetpools/,
    '400 IllegalSubnetPoolPrefixUpdate',
    '400 PrefixVersionMismatch',
  ),
}
