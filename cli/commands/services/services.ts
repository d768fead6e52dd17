import type { Command } from 'commander'
import type { ServiceView } from '../../../client/services-types.ts'
import { connect } from '../../connect.ts'
import { examples, print, printableJson, printRecord, printTable } from '../../output.ts'
import { readTextFile } from '../../text-file.ts'
import { registerCompute } from './compute.ts'
import { registerManagement } from './management.ts'

export function register(program: Command): void {
  const services = program
    .command('services')
    .description('enable and manage network services')
    .addHelpText(
      'after',
      examples(
        'berth services enable services.conf',
        'berth services flat network-create lab --cidr 10.1.0.0/24',
        'berth services flat_dhcp network-create lab --cidr 10.1.0.0/24',
        'berth services flat_dhcp pool-create public --cidr 203.0.113.0/24',
        'berth services vlan pool-create public --cidr 203.0.113.0/24',
      ),
    )

  services
    .command('list', { isDefault: true })
    .description('list the installed services')
    .allowExcessArguments(false)
    .action(async (_options: object, command: Command) => {
      printServices(command, await (await connect(command)).services.list())
    })

  services
    .command('enable <file>')
    .description('enable exactly the services that a file lists, one a line')
    .action(async (file: string, _options: object, command: Command) => {
      printServices(command, await (await connect(command)).services.enable(readTextFile(file)))
    })

  for (const name of ['flat', 'flat_dhcp', 'vlan']) registerManagement(services, name)

  services
    .command('call <service> <method> <path> [json]')
    .description("call any route of a service, such as a plug-in's own")
    .addHelpText('after', examples(`berth services call l2_only POST /wires '{"wire": {"name": "cluster"}}'`))
    .action(
      async (service: string, method: string, path: string, text: string | undefined, _: object, command: Command) => {
        const target = `/services/v1/${encodeURIComponent(service)}/${path.replace(/^\//, '')}`
        const options = { text, headers: { 'Content-Type': 'application/json' } }
        const answer = await (await connect(command)).connection.request<unknown>(method.toUpperCase(), target, options)
        if (answer !== undefined || command.optsWithGlobals().json) console.log(printableJson(answer, 2))
      },
    )

  registerProject(program)
  registerCompute(program)
}

function registerProject(program: Command): void {
  const project = program
    .command('project')
    .description("see and choose a project's network service")
    .addHelpText(
      'after',
      examples(
        'berth project network-get shop',
        'berth project network-set shop flat_dhcp',
        'berth project network-set shop --default',
      ),
    )

  project
    .command('network-set <project> [service]')
    .description('give a project a network service of its own')
    .option('--default', 'return the project to the default service instead')
    .action(async (name: string, service: string | undefined, options: { default?: true }, command: Command) => {
      if ((service === undefined) !== Boolean(options.default))
        command.error('error: give either a service or --default')
      printRecord(command, await (await connect(command)).services.associate(name, service ?? null))
    })

  project
    .command('network-get <project>')
    .description("show a project's own network service, and the one in effect")
    .action(async (name: string, _options: object, command: Command) => {
      printRecord(command, await (await connect(command)).services.association(name))
    })

  project
    .command('vpn <project>')
    .description("show a project's VPN address and port")
    .action(async (name: string, _options: object, command: Command) => {
      const vpn = await (await connect(command)).services.vpn(name)
      if (vpn) printRecord(command, vpn)
      else print(command, null, "The project's network service has no VPN.")
    })
}

function printServices(command: Command, services: readonly ServiceView[]): void {
  printTable(command, services, {
    name: (service) => service.name,
    state: (service) => (service.default ? 'default' : service.enabled ? 'enabled' : 'disabled'),
    summary: (service) => service.summary,
  })
}
