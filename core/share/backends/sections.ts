import { explainIssue, fault, UNKNOWN_KEY } from '../../platform/config/faults.ts'
import { explainManilaOption } from '../../platform/config/manila-options.ts'
import type { Sections } from '../../platform/config/settings.ts'
import type { Metadata } from '../model.ts'

// Sections for back ends and helpers accept two sets of key names: Berth's, and those of manila.conf.

const MANILA_KEYS = new Map(
  Object.entries({
    share_driver: 'driver',
    network_config_group: 'network_helper',
    admin_network_config_group: 'admin_network_helper',
    backend_availability_zone: 'availability_zone',
    backend_host: 'host',
    network_api_class: 'plugin',
    standalone_network_plugin_gateway: 'gateway',
    standalone_network_plugin_mask: 'netmask',
    standalone_network_plugin_allowed_ip_ranges: 'ip_range',
    standalone_network_plugin_network_type: 'network_type',
    standalone_network_plugin_segmentation_id: 'segmentation_id',
    standalone_network_plugin_mtu: 'mtu',
    neutron_net_id: 'network',
    neutron_subnet_id: 'subnet',
  }),
)

/** manila.conf may keep a helper's options in a back end's own section, or in [DEFAULT]. */
export function isHelperKey(key: string): boolean {
  return /^(network_api_class$|standalone_network_plugin_|network_plugin_ipv[46]_enabled$|neutron_(sub)?net_id$)/.test(
    key,
  )
}

export function hasSection(sections: Sections, name: string): boolean {
  return Object.hasOwn(sections, name)
}

export function keysOf(sections: Sections, name: string): string[] {
  return hasSection(sections, name) ? Object.keys(sections[name] ?? {}) : []
}

export function isBackendSection(sections: Sections, name: string): boolean {
  return keysOf(sections, name).some((key) => (MANILA_KEYS.get(key) ?? key) === 'driver')
}

/** Whether a section is a back end's or a helper's, in use or not. */
export function isPluginSection(sections: Sections, name: string): boolean {
  return isBackendSection(sections, name) || keysOf(sections, name).some((key) => key === 'plugin' || isHelperKey(key))
}

/** Some keys of one section, under Berth's names for them. Faults are reported under the name that the file uses. */
export class Section {
  readonly name: string
  /** An empty value counts as none. */
  readonly values: Metadata
  private readonly written = new Map<string, string>()
  private readonly faults: string[]

  constructor(sections: Sections, name: string, faults: string[], takes: (key: string) => boolean = () => true) {
    this.name = name
    this.faults = faults
    const values = new Map<string, string>()
    for (const key of keysOf(sections, name).filter(takes)) {
      const value = sections[name]?.[key]
      if (!value) continue
      const own = MANILA_KEYS.get(key) ?? key
      if (values.has(own)) faults.push(fault(name, key, `means the same as ${this.written.get(own)}. Keep one of them`))
      values.set(own, value)
      this.written.set(own, key)
    }
    this.values = Object.fromEntries(values)
  }

  /** The key as the file spells it. */
  spelling(key: string): string {
    return this.written.get(key) ?? key
  }

  report(key: string | undefined, cause: string): undefined {
    const written = key && this.spelling(key)
    const manila = written && cause === UNKNOWN_KEY ? explainManilaOption(written) : undefined
    this.faults.push(fault(this.name, written, manila ?? cause))
    return undefined
  }

  /** Returns the result of `read`. If it throws, reports a fault for each key that the error names. */
  read<T>(read: () => T): T | undefined {
    try {
      return read()
    } catch (error) {
      return this.reportError(error)
    }
  }

  /** The same for a check that takes time. */
  check(check: () => Promise<unknown>): Promise<unknown> {
    return check().catch((error: unknown) => this.reportError(error))
  }

  private reportError(error: unknown): undefined {
    const { issues, key, message } = error as { issues?: Issue[]; key?: string; message?: string }
    const causes = issues?.map(explainIssue) ?? [{ key, cause: message ?? String(error) }]
    for (const each of causes) this.report(each.key, each.cause)
    return undefined
  }
}

type Issue = Parameters<typeof explainIssue>[0]
