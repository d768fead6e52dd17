import type { InventoryRecord } from '../../../client/inventory.ts'
import { folded } from '../../../core/identity/model.ts'
import { groupBy } from '../../../core/platform/group-by.ts'
import type { Existing } from '../existing.ts'
import { BadRow, quoted } from '../findings.ts'
import type { Space } from '../sheets/rows.ts'
import { idOf, keyOf, nameOf, scopesIn, scopesOf, spaceOf, tagsOf } from './spaces.ts'

type Network = InventoryRecord<'network'>

/** A network of the deployment, or one to make. */
export type Found = Pick<Network, 'kind' | 'id' | 'name' | 'tags'>

/** Finds the network of each address space of an import. */
export class NetworkFinder {
  private readonly spaces: readonly Space[]
  private readonly fallback: string | undefined
  private readonly existing: Existing
  private readonly byName: Map<string, Network[]>

  constructor(spaces: readonly Space[], fallback: string | undefined, existing: Existing) {
    this.spaces = spaces
    this.fallback = fallback
    this.existing = existing
    // Only the importer's own network is taken by name, since any project can give one of its own that name.
    const own = existing.of('network').filter((each) => each.project_id === existing.projectId && !spaceOf(each))
    this.byName = groupBy(own, ({ name }) => folded(name))
  }

  /** The tags of a network's ports show which spaces it holds. */
  async readPorts(): Promise<void> {
    const names = this.spaces.flatMap((space) =>
      scopesOf(space).length > 0 ? [this.plainName(space), nameOf(space)] : [],
    )
    await this.existing.readPorts(names.flatMap((name) => this.candidates(name, true).map(({ id }) => id)))
  }

  find(space: Space): Found {
    const name = this.plainName(space)
    const scopes = scopesOf(space)
    const plain = (): Found => this.named(name, !space.vrf) ?? create({ vrf: name })
    if (scopes.length === 0) return plain()
    const made = this.withId(idOf(space))
    if (made) return made
    const isAlone = (key: (space: Space) => string): boolean =>
      !this.spaces.some((it) => keyOf(it) !== keyOf(space) && scopesOf(it).length > 0 && key(it) === key(space))
    const hasNameAlone = isAlone((it) => folded(this.plainName(it)))
    if (!space.vrf && this.fallback !== undefined && hasNameAlone) return plain()

    // A network that somebody made for the space, or into which 0.1.0 imported it by its VRF alone.
    const own = scopes.map((scope) => `${scope} ${folded(space[scope] ?? '')}`)
    const isNamedAlone =
      isAlone((it) => folded(nameOf(it))) && !this.spaces.some((it) => keyOf(it) === folded(nameOf(space)))
    const options = [
      { network: this.named(name, !space.vrf), mayTake: hasNameAlone && space.vrf !== '' },
      { network: this.named(nameOf(space), false), mayTake: isNamedAlone },
    ]
    for (const { network, mayTake } of options) {
      if (!network) continue
      const held = scopesIn([...this.existing.on(network.id, 'subnet'), ...this.existing.on(network.id, 'port')])
      const isHandMade = network.id !== idOf({ vrf: network.name })
      if (held.size === 0 && isHandMade && mayTake) return network
      if (!own.every((scope) => held.has(scope))) continue
      if (held.size === own.length) return network
      const advice = `Delete it and import again, or keep them together with --column ${scopes[0]}=tag.`
      throw new BadRow(
        `Network ${quoted(network.name)} holds ${quoted(nameOf(space))} and another address space. ${advice}`,
      )
    }
    return create(space)
  }

  private plainName({ vrf }: Space): string {
    return vrf || (this.fallback ?? 'global')
  }

  private named(name: string, mayBeId: boolean): Network | undefined {
    const [found, other] = this.candidates(name, mayBeId)
    if (other) throw new BadRow(`Several networks are named ${name}. Rename all but one.`)
    return found
  }

  private candidates(name: string, mayBeId: boolean): Network[] {
    const exact = this.withId(idOf({ vrf: name })) ?? (mayBeId ? this.withId(name) : undefined)
    return exact ? [exact] : (this.byName.get(folded(name)) ?? [])
  }

  private withId(id: string): Network | undefined {
    return this.existing.records.get(`network ${id}`) as Network | undefined
  }
}

function create(space: Space): Found {
  return { kind: 'network', id: idOf(space), name: nameOf(space), tags: tagsOf(space) }
}
