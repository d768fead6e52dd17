import type { Chain } from '../blueprint.ts'
import type { FirewallDriver } from '../drivers.ts'
import { reasonOf } from '../reason.ts'
import { antiSpoofingRules } from '../render/firewall.ts'
import { deviceToken } from '../render/tokens.ts'

export const FIREWALL_UNIT = 'firewall'

/** A chain for each VNIC, found by the name of its tap. So the rules are in force before the tap exists. */
export const nftables: FirewallDriver = (vnics, { blocked }) => {
  const warnings: string[] = []
  const filtered = vnics.filter((vnic) => vnic.firewall && !blocked.includes(vnic.tap))
  const chains = filtered.map((vnic): Chain => {
    const name = `from_${deviceToken(vnic.tap)}`
    try {
      return { name, rules: antiSpoofingRules(vnic) }
    } catch (error) {
      warnings.push(`All that ${vnic.tap} sends is dropped: ${reasonOf(error)}`)
      return { name, rules: ['drop'] }
    }
  })
  const verdicts = [
    ...blocked.map((tap) => `"${deviceToken(tap)}" : drop`),
    ...filtered.map(({ tap }) => `"${tap}" : jump from_${tap}`),
  ]
  if (verdicts.length === 0) return {}
  const dispatch = `iifname vmap { ${verdicts.join(', ')} }`
  // Before connections are tracked, at -200.
  const prerouting = { name: 'prerouting', hook: 'type filter hook prerouting priority -300', rules: [dispatch] }
  return { tables: [{ family: 'bridge', name: 'vnics', chains: [...chains, prerouting] }], warnings }
}
