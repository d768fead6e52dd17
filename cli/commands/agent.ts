import { hostname } from 'node:os'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { AgentFlags } from '../../agent/command.ts'
import { numberBetween, parseBridgeMappings, parseFolder, parseTunnelIp } from '../../agent/flags.ts'
import { BerthClient } from '../../client/client.ts'
import { findDeployment } from '../deployment.ts'
import { examples, print, printable } from '../output.ts'

export function register(program: Command): void {
  const folder = usage(parseFolder)
  program
    .command('agent')
    .description("run this host's agent: reports, DHCP, metadata, VNIC plumbing and share servers")
    .option('--host <name>', 'the name under which Berth knows this host', hostname())
    .option('--bridge-mappings <list>', 'physnet:bridge,... for flat and VLAN segments', usage(parseBridgeMappings))
    .option('--tunnel-ip <address>', 'where VXLAN tunnels end; without it the host has none', usage(parseTunnelIp))
    .option(
      '--vxlan-port <port>',
      'the UDP port of VXLAN, the same on all hosts',
      usage(numberBetween(1, 65_535)),
      4789,
    )
    .option('--availability-zone <name>', "the host's zone")
    .option('--plug-ports', 'plug and filter the taps of the ports that are bound to this host, as Nova needs')
    .option('--dhcp <driver>', 'dnsmasq, off, or the path of a module', 'dnsmasq')
    .option('--lease-seconds <seconds>', 'how long a DHCP lease lasts', usage(numberBetween(120, 2 ** 31 - 1)), 86_400)
    .option('--firewall <driver>', 'anti-spoofing: nftables, off, or the path of a module', 'nftables')
    .option('--state-dir <folder>', "for the last known state and daemons' files", folder, '/var/lib/berth/agent')
    .option('--share-dir <folder>', "for the shares' data", folder, '/var/lib/berth/shares')
    .option(
      '--interval <seconds>',
      'the pause between passes and between requests (default: 5, and 2.5 to 20)',
      usage(numberBetween(0.1, 3600, { whole: false })),
    )
    .option('--dry-run', 'print what would be done, and change nothing')
    .addOption(new Option('--once', 'make one pass, and fail if any part of it does').conflicts('teardown'))
    .option('--teardown', "remove all that the agent made, but for the shares' data")
    .option('--verbose', 'log each command')
    .addHelpText(
      'after',
      examples(
        'berth agent --bridge-mappings rack1:br-ex --tunnel-ip 192.0.2.11',
        'berth agent --bridge-mappings rack1:br-ex --dry-run',
        'berth agent --teardown',
      ),
    )
    .action(async (flags: AgentFlags, command: Command) => {
      const { runAgent } = await import('../../agent/command.ts')
      const lines = (await runAgent(flags, () => connect(command)))?.flatMap((step) => step.split('\n'))
      if (lines) print(command, lines, lines.map(printable).join('\n') || '# Nothing to do.')
    })

  // The agent starts this as a daemon.
  program.command('agent-metadata-proxy <config>', { hidden: true }).action(async (config: string) => {
    const { serveMetadata } = await import('../../agent/metadata/proxy.ts')
    await serveMetadata(config)
  })
}

/** The agent asks again on its next pass, and waiting for Berth would only put off its repairs. */
async function connect(command: Command): Promise<BerthClient> {
  return new BerthClient({ ...(await findDeployment(command.optsWithGlobals().osCloud, process.env)), retries: 1 })
}

/** Has commander report a bad value as a mistake of usage, with the flag's name. */
function usage<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text)
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message)
    }
  }
}
