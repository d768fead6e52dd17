import { existsSync } from 'node:fs'
import { setFlagsFromString } from 'node:v8'
import { type Command, InvalidArgumentError } from 'commander'
import type { RunningServer, ServeOptions } from '../../local/serve.ts'
import { LOCAL_CLOUD, LOCAL_DATA, localCloudsFile } from '../deployment.ts'
import { examples, print } from '../output.ts'
import { readTextFile } from '../text-file.ts'

type Flags = ServeOptions & { readonly config?: string; readonly plugin?: string[] }

export function register(program: Command): void {
  program
    .command('serve')
    .description('run all of Berth in this process')
    .option('--port <number>', 'the port to listen on; 0 takes a free one', port, 9696)
    .option('--host <address>', 'the address to listen on', filled, '127.0.0.1')
    .option('--data <folder>', 'where the table, keys and log are kept', filled, LOCAL_DATA)
    .option('--config <file>', 'a configuration file to apply at the start')
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate')
    .option('--tls-key <file>', "the certificate's key")
    .option('--public-url <url>', 'where clients reach Berth, if that is through a proxy', httpUrl)
    .option('--dynamodb-endpoint <url>', 'keep the table there, not in the data folder', httpUrl)
    .option('--table <name>', "the table's name", 'berth')
    .option('--no-events', "leave that table's stream to another reader, such as the Lambda function")
    .option('--plugin <module>', 'a file or package to load; repeatable', (one, all: string[] = []) => [...all, one])
    .option('--log <file>', 'where to log, or - for standard output (default: berth.log in the data folder)')
    .option('--reset-admin', 'give user admin a new password and the admin role, and write clouds.yaml again')
    .addHelpText(
      'after',
      examples(
        'berth serve',
        'BERTH_ADMIN_PASSWORD=... berth serve --data /var/lib/berth --config berth.conf',
        'berth serve --host 0.0.0.0 --tls-cert cert.pem --tls-key key.pem',
      ),
    )
    .action(run)
}

async function run(flags: Flags, command: Command): Promise<void> {
  const stopAsked = waitForSignal()
  // On a large machine V8 lets the heap grow to four times what is alive before it collects.
  setFlagsFromString('--heap-growing-percent=50')
  const { serve } = await import('../../local/serve.ts')
  const server = await serve({
    ...flags,
    configText: flags.config === undefined ? undefined : readTextFile(flags.config),
    plugins: flags.plugin,
    tokenKey: process.env.BERTH_TOKEN_KEY,
    adminPassword: process.env.BERTH_ADMIN_PASSWORD,
  })
  const clouds = existsSync(localCloudsFile(flags.data)) ? localCloudsFile(flags.data) : null
  print(command, { url: server.url, clouds_file: clouds, log: server.logPath }, startupMessage(server, clouds))
  if (!flags.tlsCert && !flags.publicUrl && !/^(127\.|::1$|localhost$)/.test(flags.host)) {
    console.error('berth: passwords and tokens will cross the network in the clear. Add --tls-cert and --tls-key.')
  }
  if (server.eventless) console.error('berth: the table has no stream that can be read, so no events are made.')
  await stopAsked
  await server.stop()
  // A plug-in may have left a timer running.
  process.exit()
}

/** npm passes on a Ctrl-C that the terminal has already sent, so only a signal that comes later means "at once". */
function waitForSignal(): Promise<void> {
  return new Promise((resolve) => {
    let first: number | undefined
    const onSignal = (): void => {
      first ??= Date.now()
      if (Date.now() - first > 500) process.exit(1)
      resolve()
    }
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  })
}

function startupMessage({ url, logPath }: RunningServer, clouds: string | null): string {
  const heading = `Berth is serving at ${url}${logPath === '-' ? '' : ` and logging to ${logPath}`}`
  if (!clouds) return heading
  const quoted = /^[\w./-]+$/.test(clouds) ? clouds : `'${clouds.replaceAll("'", "'\\''")}'`
  return `${heading}

In another terminal:

  export OS_CLIENT_CONFIG_FILE=${quoted} OS_CLOUD=${LOCAL_CLOUD}
  openstack network create demo
  openstack subnet create --network demo --subnet-range 10.0.0.0/24 demo
  openstack port create --network demo first

The console is at ${url}/console (user admin; the password is in that file). Ctrl-C stops Berth.`
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError('It must be from 0 to 65535.')
  return Number(text)
}

/** An unset shell variable must not come to mean "every address" or "this folder". */
function filled(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must not be empty.')
  return text
}

function httpUrl(text: string): string {
  if (!/^https?:\/\/[^?#]+$/.test(text) || !URL.canParse(text)) {
    throw new InvalidArgumentError('It must be a URL that begins with http:// or https://.')
  }
  return text.replace(/\/+$/, '')
}
