import type { Runtime } from './context.ts'

const KINDS = ['network-service', 'share-driver', 'network-helper'] as const
const ADVICE = `The default export must be an object whose \`plugin\` is one of ${KINDS.join(', ')}, or a list of those.`

/**
 * The plug-ins of one kind among the deployment's modules, each of which exports one plug-in or a list of them. Throws
 * for an export that is of no known kind, since nothing would ever use it.
 */
export function pluginsOfKind<P extends { readonly plugin: (typeof KINDS)[number] }>(
  { modules }: Pick<Runtime, 'modules'>,
  kind: P['plugin'],
): P[] {
  return modules.flatMap((module, index) =>
    [module].flat().filter((exported): exported is P => {
      const { plugin, name = `in module ${index + 1}` } = Object(exported)
      if (KINDS.includes(plugin)) return plugin === kind
      const cause = plugin === undefined ? 'has no `plugin`' : `has plugin: ${JSON.stringify(plugin)}`
      throw new Error(`The plug-in ${name} ${cause}. ${ADVICE}`)
    }),
  )
}
