import type { Runtime } from '../../platform/context.ts'
import type { DriverPlugin } from './drivers/driver.ts'
import { ganesha } from './drivers/ganesha.ts'
import { simulated } from './drivers/simulated.ts'
import { flat } from './helpers/flat/flat.ts'
import type { HelperPlugin } from './helpers/helper.ts'
import { neutron } from './helpers/neutron.ts'
import { novaNetwork } from './helpers/nova-network.ts'
import type { Section } from './sections.ts'

type Plugin = DriverPlugin | HelperPlugin

export function driverPlugins({ modules }: Pick<Runtime, 'modules'>): DriverPlugin[] {
  return [simulated, ganesha, ...among<DriverPlugin>(modules, 'share-driver')]
}

export function helperPlugins({ modules }: Pick<Runtime, 'modules'>): HelperPlugin[] {
  return [flat, neutron, novaNetwork, ...among<HelperPlugin>(modules, 'network-helper')]
}

/** A module may export one plug-in or a list of them. */
function among<P extends Plugin>(modules: readonly unknown[], kind: P['plugin']): P[] {
  return modules.flat().filter((module): module is P => (module as Partial<Plugin> | undefined)?.plugin === kind)
}

/** The plug-in that a section's `key` names. */
export function pluginFor<P extends Plugin>(plugins: readonly P[], section: Section, key: string): P | undefined {
  const wanted = section.values[key]
  const found = plugins.find(({ name, aliases }) => name === wanted || aliases?.includes(wanted ?? ''))
  const cause = wanted ? `${JSON.stringify(wanted)} is not installed` : 'is required'
  return found ?? section.blame(key, `${cause}. Choose from ${plugins.map(({ name }) => name).join(', ')}`)
}
