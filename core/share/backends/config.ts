import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import { fault, UNKNOWN_KEY } from '../../platform/config/faults.ts'
import { explainManilaOption } from '../../platform/config/manila-options.ts'
import { booleanSetting, integerSetting, type Sections } from '../../platform/config/settings.ts'
import type { Runtime } from '../../platform/context.ts'
import { DRIVER_MODES, type DriverMode, type HelperRecipe, type Metadata } from '../model.ts'
import { defaultSection, hostSetting } from '../settings.ts'
import type { ShareDriver } from './drivers/driver.ts'
import type { HelperPlugin, NetworkHelper } from './helpers/helper.ts'
import { neutron } from './helpers/neutron.ts'
import { driverPlugins, helperPlugins, pluginFor } from './plugins.ts'
import { hasSection, isBackendSection, isHelperKey, isPluginSection, keysOf, Section } from './sections.ts'

/** A helper with the section that configures it. */
export interface Helper extends NetworkHelper {
  readonly section: Section
  readonly pluginName: string
  /** What it takes to open it again. */
  readonly recipe: HelperRecipe
}

export interface Backend {
  readonly name: string
  readonly section: Section
  readonly driverName: string
  readonly driver: ShareDriver
  readonly mode: DriverMode
  readonly host: string
  readonly zone: string
  /** Its `share_backend_name`, which extra specs match. Several back ends may have the same one. */
  readonly label: string
  /** In GiB; infinite unless it is configured. */
  readonly capacity: number
  readonly helper: Helper | undefined
  readonly adminHelper: Helper | undefined
}

const Options = v.object({
  driver: v.optional(v.string()),
  mode: v.optional(v.picklist(DRIVER_MODES, `must be one of ${DRIVER_MODES.join(', ')}`)),
  driver_handles_share_servers: v.optional(booleanSetting),
  network_helper: v.optional(v.string()),
  admin_network_helper: v.optional(v.string()),
  availability_zone: v.optional(v.string()),
  host: v.optional(hostSetting),
  capacity_gb: v.optional(integerSetting(0, 2 ** 40)),
  share_backend_name: v.optional(v.string()),
})

export interface OpenedBackends {
  /** The enabled back ends that could be opened. */
  readonly backends: readonly Backend[]
  /** The names of the others. */
  readonly unopened: readonly string[]
  readonly faults: string[]
}

/** [DEFAULT] must have passed its schema. */
export function readBackends(runtime: Runtime, sections: Sections): OpenedBackends {
  const reader = new BackendReader(runtime, sections)
  return { backends: reader.enabled(), unopened: reader.unopened, faults: reader.faults }
}

class BackendReader {
  readonly faults: string[] = []
  readonly unopened: string[] = []
  private readonly helpers = new Map<string, Helper | undefined>()
  private readonly runtime: Runtime
  private readonly sections: Sections
  private readonly defaults: v.InferOutput<typeof defaultSection>

  constructor(runtime: Runtime, sections: Sections) {
    this.runtime = runtime
    this.sections = sections
    this.defaults = v.parse(defaultSection, sections.DEFAULT ?? {})
  }

  enabled(): Backend[] {
    const { enabled_backends: own, enabled_share_backends: manila } = this.defaults
    const report = (key: string, cause: string): [] => {
      this.faults.push(fault('DEFAULT', key, cause))
      return []
    }
    for (const key of keysOf(this.sections, 'DEFAULT')) {
      if (!Object.hasOwn(defaultSection.entries, key) && !isHelperKey(key))
        report(key, explainManilaOption(key) ?? UNKNOWN_KEY)
    }
    if (own && manila) report('enabled_share_backends', 'means the same as enabled_backends. Keep one of them')
    const [unlisted] = Object.keys(this.sections).filter((name) => isBackendSection(this.sections, name))
    if (!own && !manila && unlisted)
      report('enabled_backends', `is missing, so [${unlisted}] would not be used. List it, or leave the value empty`)
    const key = own ? 'enabled_backends' : 'enabled_share_backends'
    return (own ?? manila ?? []).flatMap((name, index, names) => {
      if (names.indexOf(name) < index) return report(key, `names ${name} twice`)
      if (/[@#]/.test(name) || name === 'DEFAULT') return report(key, `${name} cannot be a back end's name`)
      if (!hasSection(this.sections, name)) return report(key, `there is no section [${name}]`)
      const backend = this.backend(name)
      if (!backend) this.unopened.push(name)
      return backend ?? []
    })
  }

  private backend(name: string): Backend | undefined {
    const section = new Section(this.sections, name, this.faults, (key) => !isHelperKey(key))
    const options = section.read(() => v.parse(Options, section.values, { abortPipeEarly: true }))
    const plugin = pluginFor(driverPlugins(this.runtime), section, 'driver')
    const rest = Object.entries(section.values).filter(([key]) => !Object.hasOwn(Options.entries, key))
    const driver = plugin && section.read(() => plugin.open(Object.fromEntries(rest)))
    const network = options && this.network(section, options)
    if (!options || !plugin || !driver || !network) return undefined
    const { modes, allocations } = driver.abilities
    if (!modes.includes(network.mode)) {
      const key = options.mode ? 'mode' : 'driver_handles_share_servers'
      const hint = plugin.modeHint ? `. ${plugin.modeHint}` : ''
      return section.report(key, `the ${plugin.name} driver lacks ${network.mode}. It has ${modes.join(', ')}${hint}`)
    }
    if (network.mode !== 'single_svm' && !(Number.isInteger(allocations) && allocations > 0)) {
      const cause = `the ${plugin.name} driver asks for ${allocations} allocations`
      return section.report('driver', `${cause}, but a server in ${network.mode} needs a whole number from 1`)
    }
    return {
      name,
      section,
      driverName: plugin.name,
      driver,
      ...network,
      host: options.host ?? this.defaults.host,
      zone: options.availability_zone ?? this.defaults.storage_availability_zone,
      label: options.share_backend_name ?? name,
      capacity: options.capacity_gb ?? Number.POSITIVE_INFINITY,
    }
  }

  private network(
    section: Section,
    options: v.InferOutput<typeof Options>,
  ): Pick<Backend, 'mode' | 'helper' | 'adminHelper'> | undefined {
    const { mode, driver_handles_share_servers: handles, network_helper, admin_network_helper } = options
    if (!mode && handles === undefined) return section.report('mode', `is required: one of ${DRIVER_MODES.join(', ')}`)
    if (mode && handles === (mode === 'single_svm')) {
      return section.report('driver_handles_share_servers', `${handles} contradicts mode ${mode}`)
    }
    if (mode === 'single_svm' || handles === false) {
      const key = network_helper ? 'network_helper' : admin_network_helper && 'admin_network_helper'
      if (key) return section.report(key, 'does not apply to single_svm, which has no share servers. Remove it')
      return { mode: 'single_svm', helper: undefined, adminHelper: undefined }
    }

    const name = network_helper ?? [section.name, 'DEFAULT'].find((it) => keysOf(this.sections, it).some(isHelperKey))
    if (!name && mode) return section.report('network_helper', `is required for ${mode}. Name a section with a plugin`)
    // Manila's own default is the tenant's network.
    const helper = name ? this.helper(section, 'network_helper', name) : this.open(neutron, section, {})
    const adminHelper = admin_network_helper
      ? this.helper(section, 'admin_network_helper', admin_network_helper)
      : undefined
    if (!helper || (admin_network_helper && !adminHelper)) return undefined
    const chosen = mode ?? helper.modes[0] ?? 'managed_multi_svm'
    if (!helper.modes.includes(chosen)) {
      return section.report('network_helper', `[${name}] serves ${helper.modes.join(' and ')}, not ${chosen}`)
    }
    if (adminHelper && !adminHelper.modes.includes('flat_multi_svm')) {
      return section.report('admin_network_helper', `[${admin_network_helper}] must have one network of its own`)
    }
    return { mode: chosen, helper, adminHelper }
  }

  private helper(user: Section, key: string, name: string): Helper | undefined {
    if (!hasSection(this.sections, name)) return user.report(key, `there is no section [${name}]`)
    if (!this.helpers.has(name)) this.helpers.set(name, this.openHelper(name))
    return this.helpers.get(name)
  }

  private openHelper(name: string): Helper | undefined {
    const inline = name === 'DEFAULT' || isBackendSection(this.sections, name)
    const section = new Section(this.sections, name, this.faults, (key) => !inline || isHelperKey(key))
    const plugin = pluginFor(helperPlugins(this.runtime), section, 'plugin')
    const { plugin: _, ...options } = section.values
    const opened = plugin && this.open(plugin, section, options)
    if (!opened) return undefined
    // Sections that describe the same range in the same way share one helper, as they do in Manila.
    const duplicate = [...this.helpers.values()].find(
      (other) => opened.range && isDeepStrictEqual([other?.range, other?.fixed], [opened.range, opened.fixed]),
    )
    return duplicate ?? opened
  }

  private open(plugin: HelperPlugin, section: Section, options: Metadata): Helper | undefined {
    // 0.1.0 allowed a back end or a helper to be called neutron.
    const login = plugin === neutron && !isPluginSection(this.sections, 'neutron') ? this.sections.neutron : undefined
    const others: Sections = login ? { neutron: login } : {}
    const helper = section.read(() => plugin.open(options, section.name, others))
    if (!helper) return undefined
    const { modes, needsSubnetIds, fixed, range } = helper
    const calls = {
      check: helper.check?.bind(helper),
      locate: helper.locate.bind(helper),
      release: helper.release?.bind(helper),
    }
    const recipe = { plugin: plugin.name, section: section.name, options, others }
    return { modes, needsSubnetIds, fixed, range, ...calls, section, pluginName: plugin.name, recipe }
  }
}
