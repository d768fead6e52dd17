import type { BerthClient } from '../../../client/client.ts'

/** Takes a name or an id, as `openstack` does. */
export async function idOf(
  client: BerthClient,
  kind: 'network' | 'port' | 'segment' | 'subnet',
  text: string,
): Promise<string> {
  if (/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text)) return text.toLowerCase()
  const [first, second] = await client[`${kind}s`].list({ name: text, fields: 'id' })
  const noun = kind === 'segment' ? 'network segment' : kind
  if (!first) throw new Error(`No ${kind} is named '${text}'. See them with: openstack ${noun} list`)
  if (second) throw new Error(`Several ${kind}s are named '${text}', such as ${first.id} and ${second.id}. Give an id.`)
  return first.id
}
