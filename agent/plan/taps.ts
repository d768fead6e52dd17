import type { Attachment, Blueprint, Plug } from '../blueprint.ts'
import { silent } from '../design/segments.ts'
import type { Observed, SeenLink } from '../observed.ts'
import type { Marks } from '../options.ts'
import { setSysctls, unitOfLink } from './links.ts'
import { type Job, run, type Step } from './steps.ts'

/** Nothing while the hypervisor has yet to make the tap. One on the operator's bridge must not lower that bridge's MTU. */
export function planPlug({ device, bridge, mtu, mac }: Plug, unit: string, observed: Observed, marks: Marks): Step[] {
  const seen = observed.links.get(device)
  if (!seen) return []
  const master = observed.links.get(bridge)
  const size = master && !master.own ? master.mtu : mtu
  const alias = `berth ${unit} ${marks.prefix}`
  if (seen.up && seen.master === bridge && seen.mtu === size && seen.mac === mac && seen.alias === alias) return []
  return [
    ...setSysctls(silent(device)),
    run('ip', 'link', 'set', 'dev', device, 'alias', alias, 'mtu', String(size), 'address', mac, 'master', bridge),
    // The kernel would bring it up first, and leave it so if the bridge refused it.
    run('ip', 'link', 'set', 'dev', device, 'up'),
  ]
}

/** Puts back a VNIC's tap that has lost its bridge. */
export function planAttachment({ device, bridge }: Attachment, observed: Observed): Step[] {
  const seen = observed.links.get(device)
  if (!seen || seen.master) return []
  return [run('ip', 'link', 'set', 'dev', device, 'master', bridge, ...(seen.up ? [] : ['up']))]
}

/** A tap that is up and on no bridge would lead to the host itself. */
export function closeTap(device: string): Step {
  return run('ip', 'link', 'set', 'dev', device, 'down', 'nomaster')
}

/** Closes the taps that must pass nothing, and those that the agent plugged for a port that is no longer bound here. */
export function planClosing({ units, closed }: Blueprint, observed: Observed, marks: Marks): Job[] {
  if (!closed) return []
  const plugged = new Set(units.map((unit) => unit.plug?.device))
  const unbound = (device: string, { alias }: SeenLink): boolean =>
    !plugged.has(device) && alias?.endsWith(` ${marks.prefix}`) === true
  return [...observed.links]
    .filter(([device, link]) => (link.up || link.master) && (closed.includes(device) || unbound(device, link)))
    .map(([device, link]) => ({ unit: unitOfLink(link) ?? device, needs: [], steps: [closeTap(device)] }))
}
