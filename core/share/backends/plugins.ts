import type { Runtime } from '../../platform/context.ts'
import { pluginsOfKind } from '../../platform/modules.ts'
import type { DriverPlugin } from './drivers/driver.ts'
import { ganesha } from './drivers/ganesha.ts'
import { simulated } from './drivers/simulated.ts'
import { flat } from './helpers/flat/flat.ts'
import type { HelperPlugin } from './helpers/helper.ts'
import { neutron } from './helpers/neutron.ts'
import { novaNetwork } from './helpers/nova-network.ts'
import type { Section } from './sections.ts'

type Plugin = DriverPlugin | HelperPlugin

export function driverPlugins(runtime: Pick<Runtime, 'modules'>): DriverPlugin[] {
  return [simulated, ganesha, ...pluginsOfKind<DriverPlugin>(runtime, 'share-driver')]
}

export function helperPlugins(runtime: Pick<Runtime, 'modules'>): HelperPlugin[] {
  return [flat, neutron, novaNetwork, ...pluginsOfKind<HelperPlugin>(runtime, 'network-helper')]
}

/** The plug-in that a section's `key` names. */
export function pluginFor<P extends Plugin>(plugins: readonly P[], section: Section, key: string): P | undefined {
  const wanted = section.values[key]
  const found = plugins.find(({ name, aliases }) => name === wanted || aliases?.includes(wanted ?? ''))
  const cause = wanted ? `${JSON.stringify(wanted)} is not installed` : 'is required'
  return found ?? section.report(key, `${cause}. Choose from ${plugins.map(({ name }) => name).join(', ')}`)
}
