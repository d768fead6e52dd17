import { prefix } from '../../ip/prefix.ts'
import { securityError } from '../errors.ts'
import { LAST_PORT, type Match } from '../model.ts'
import { ICMP, ICMPV6, isProtocol, ONLY_IPV6, PROTOCOL_NAMES, protocolNumber, WITH_PORTS } from './protocols.ts'

export type MatchRequest = Partial<Match> & Pick<Match, 'direction'>

/** Other spellings of ICMP in a rule for IPv6. */
const AS_ICMPV6 = new Map([
  ['icmp', 'ipv6-icmp'],
  ['icmpv6', 'ipv6-icmp'],
  [String(ICMP), String(ICMPV6)],
])

/** Validates what a rule asks for, and returns it as it is stored. */
export function matchOf(request: MatchRequest): Match {
  const { direction, family = 4, portMin = null, portMax = null } = request
  const { remotePrefix = null, remoteGroupId = null, remoteAddressGroupId = null } = request
  const protocol = protocolFor(family, request.protocol?.toLowerCase() ?? null)
  const everyPort = portMin === 1 && portMax === LAST_PORT
  const ports = everyPort ? { portMin: null, portMax: null } : { portMin, portMax }
  const match = { direction, family, protocol, ...ports, remotePrefix, remoteGroupId, remoteAddressGroupId }
  requirePorts(match)
  if (remotePrefix !== null && prefix(remotePrefix).family !== family) {
    const message = `Conflicting value ethertype IPv${family}: ${remotePrefix} is of the other family. Change one of them.`
    throw securityError('prefix_of_other_family', message)
  }
  if ([remotePrefix, remoteGroupId, remoteAddressGroupId].filter((remote) => remote !== null).length > 1) {
    const remotes = 'remote_ip_prefix or remote_group_id or remote_address_group_id'
    throw securityError('several_remotes', `Only one of ${remotes} may be provided. Make a rule for each.`)
  }
  return match
}

function protocolFor(family: Match['family'], protocol: string | null): string | null {
  if (protocol === null) return null
  if (!isProtocol(protocol)) {
    const known = `Use a number from 0 to 255, or one of ${PROTOCOL_NAMES.join(', ')}.`
    throw securityError('unknown_protocol', `Security group rule protocol ${protocol} not supported. ${known}`)
  }
  if (family === 6) return AS_ICMPV6.get(protocol) ?? protocol
  if (!ONLY_IPV6.includes(protocolNumber(protocol) ?? 0)) return protocol
  throw securityError('protocol_of_other_family', `Invalid ethertype IPv4 for protocol ${protocol}. Use IPv6.`)
}

function requirePorts({ protocol, portMin, portMax }: Match): void {
  if (portMin === null && portMax === null) return
  const outside = [portMin, portMax].find((port) => port !== null && (port < 0 || port > LAST_PORT))
  if (outside !== undefined) throw invalidPort(outside)
  const number = protocolNumber(protocol)
  if (number === null)
    throw securityError('ports_without_protocol', 'Must also specify protocol if port range is given.')
  if (number === ICMP || number === ICMPV6) {
    requireIcmp(portMin, portMax)
  } else if (!WITH_PORTS.includes(number)) {
    const others = 'Only TCP, UDP, UDP-Lite, SCTP and DCCP have ports.'
    throw securityError('protocol_without_ports', `Ports cannot be specified for protocol ${protocol}. ${others}`)
  } else if (portMin === 0 || portMax === 0) {
    throw invalidPort(0)
  } else if (portMin === null || portMax === null || portMin > portMax) {
    const given = `Give both, in order, not ${portMin} and ${portMax}.`
    throw securityError('invalid_port_range', `port_range_min must be <= port_range_max. ${given}`)
  }
}

function invalidPort(port: number | null): Error {
  return securityError('invalid_port', `Invalid value for port ${port}. Ports are from 1 to ${LAST_PORT}.`)
}

function requireIcmp(type: number | null, code: number | null): void {
  for (const [name, value] of Object.entries({ type, code })) {
    if (value === null || value <= 255) continue
    throw securityError('invalid_icmp_value', `Invalid value for ICMP ${name}: ${value}. It must be 0 to 255.`)
  }
  if (type !== null) return
  throw securityError('icmp_type_missing', `ICMP code ${code} is given, but ICMP type (port-range-min) is missing.`)
}
