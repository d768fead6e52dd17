import type { Command } from 'commander'
import type { ForProject } from '../../../client/services-api.ts'
import type { NetworkInfo } from '../../../client/services-types.ts'
import { examples } from '../../output.ts'
import { act, PROJECT_OPTION, wholeNumber } from './actions.ts'
import { VNIC_COLUMNS } from './management.ts'

const INSTANCE_COLUMNS = ['id', 'name', 'project_id', 'vnic_ids']

type Renderer = (vnics: NetworkInfo[]) => string

/** `berth instance` and `berth vnic`: what compute does, whichever service a project uses. */
export function registerCompute(program: Command): void {
  registerInstances(program.command('instance').description('record which VNICs an instance has'))
  registerVnics(
    program
      .command('vnic')
      .description('connect VNICs on compute hosts, and print their configuration')
      .addHelpText('after', examples('berth vnic setup compute1 VNIC_ID', 'berth vnic libvirt VNIC_ID')),
  )
}

function registerInstances(instance: Command): void {
  const verb = (usage: string, description: string): Command => instance.command(usage).description(description)
  const create = verb('create [vnics...]', 'record an instance; with no VNICs named, it gets a default one')
    .option('--name <name>', 'its name')
    .option('--id <uuid>', 'the id that compute knows it by; needs VNICs')
    .option('--count <n>', 'how many instances; only without VNICs', wholeNumber)
    .option(...PROJECT_OPTION)
  act<ForProject>(
    create,
    async ({ calls, args, fields }) =>
      args.length > 0
        ? [await calls.createInstance({ ...fields, vnic_ids: args })]
        : calls.createLegacyInstances(fields),
    INSTANCE_COLUMNS,
  )
  const list = verb('list', 'list instances').option(...PROJECT_OPTION)
  act(list, ({ calls, fields }) => calls.instances(fields), INSTANCE_COLUMNS)
  act(verb('show <id>', 'show an instance'), ({ calls, first }) => calls.instance(first))
  act(verb('attach <id> <vnic>', 'attach a VNIC'), ({ calls, first, args }) => calls.attach(first, args[1] ?? ''))
  act(verb('detach <id> <vnic>', 'detach a VNIC'), ({ calls, first, args }) => calls.detach(first, args[1] ?? ''))
  act(verb('delete <id>', 'delete an instance and its default VNIC'), ({ calls, first }) => calls.deleteInstance(first))
}

function registerVnics(vnic: Command): void {
  const verb = (usage: string, description: string): Command => vnic.command(usage).description(description)
  const create = verb('create', "create a default VNIC of the project's service").option(...PROJECT_OPTION)
  act(create, ({ calls, fields }) => calls.defaultVnic(fields))
  act(
    verb('bind <vnics...>', 'plug unplugged VNICs into new ports'),
    ({ calls, args }) => calls.bind(args),
    VNIC_COLUMNS,
  )
  act(
    verb('setup <host> <vnics...>', "add VNICs to a host's plumbing"),
    ({ calls, first, args }) => calls.setUp(first, args.slice(1)),
    VNIC_COLUMNS,
  )
  act(verb('teardown <host> <vnics...>', "take VNICs out of a host's plumbing"), ({ calls, first, args }) =>
    calls.tearDown(first, args.slice(1)),
  )
  act(verb('info <vnic>', "show a VNIC's network info"), ({ calls, first }) => calls.networkInfo(first))

  const printing = (name: string, description: string, load: () => Promise<Renderer>): void =>
    act(verb(`${name} <vnics...>`, description), async ({ calls, args }) => {
      const [render, infos] = await Promise.all([load(), Promise.all(args.map((id) => calls.networkInfo(id)))])
      return render(infos).trimEnd()
    })
  printing('interfaces', "print an instance's /etc/network/interfaces", async () => {
    return (await import('../../../agent/render/interfaces.ts')).renderInterfaces
  })
  printing('libvirt', 'print libvirt <interface> elements', async () => {
    const { renderLibvirtInterface } = await import('../../../agent/render/libvirt.ts')
    return (infos) => infos.map(renderLibvirtInterface).join('')
  })
  printing('firewall', 'print anti-spoofing rules for `nft -f`', async () => {
    return (await import('../../../agent/render/firewall.ts')).renderFirewall
  })
}
