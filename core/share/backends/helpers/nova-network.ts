import * as v from 'valibot'
import { projectNetwork } from '../../../services/plugins/project-network.ts'
import type { HelperPlugin } from './helper.ts'
import { placeAnywhere } from './reach.ts'

/** The network that the project's network service gives its instances. */
export const novaNetwork: HelperPlugin = {
  plugin: 'network-helper',
  name: 'nova_network',
  aliases: ['manila.network.nova_network_plugin.NovaNetworkPlugin'],
  open(options) {
    v.parse(v.strictObject({}), options)
    return {
      modes: ['managed_multi_svm', 'flat_multi_svm'],
      locate: async (ctx, { host, projectId }) => placeAnywhere(ctx, host, await projectNetwork(ctx, projectId)),
    }
  },
}
