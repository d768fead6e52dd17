import type { Findings } from '../findings.ts'
import { listIn, type Shown } from './fields.ts'

/** What a rule's record has in another form than Neutron shows it. */
export function ruleFields({ ethertype, protocol }: Shown): object {
  return {
    family: ethertype === 'IPv6' ? 6 : 4,
    protocol: protocol === null || protocol === undefined ? null : String(protocol),
  }
}

/** Without the port security extension, Neutron filters every port that has groups. With it off, it filters none. */
export function portSecurityFields(port: Shown, findings: Findings): object {
  const groups = listIn(port, 'security_groups')
  const enabled = port.port_security_enabled ?? (groups.length > 0 ? true : null)
  if (enabled || groups.length === 0) return { port_security: enabled }
  findings.note(`port ${port.id}`, 'Its port security is off, so its security groups are left out')
  return { port_security: enabled, security_groups: [] }
}
