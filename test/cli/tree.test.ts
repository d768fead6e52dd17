import { type Command, CommanderError } from 'commander'
import { afterEach, expect, test, vi } from 'vitest'
import { createProgram, run } from '../../cli/program.ts'
import manifest from '../../package.json' with { type: 'json' }
import { createServer } from '../support/server.ts'

function everyCommand(command = createProgram(), words: string[] = []): { command: Command; words: string[] }[] {
  const shown = command
    .createHelp()
    .visibleCommands(command)
    .filter((sub) => command.commands.includes(sub))
  return [{ command, words }, ...shown.flatMap((sub) => everyCommand(sub, [...words, sub.name()]))]
}

function examplesOf(command: Command) {
  let help = ''
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp()
  return (help.split('Examples:\n')[1] ?? '')
    .split('\n\n')[0]
    .split('\n')
    .filter((line) => /\bberth /.test(line))
}

/** The words of the `berth` command in a line of shell. */
function wordsOf(line: string) {
  const [, call] = /(?:^|\s)berth ((?:'[^']*'|"[^"]*"|[^|<>#&;)])*)/.exec(line.replace(/\$\(.*?\)/g, 'x')) ?? []
  return [...call.matchAll(/'([^']*)'|"([^"]*)"|(\S+)/g)].map(([, single, double, bare]) => single ?? double ?? bare)
}

/** Runs a command in this process. */
async function berth(...words: string[]) {
  const printed = { stdout: '', stderr: '' }
  for (const [stream, method] of [
    ['stdout', 'log'],
    ['stderr', 'error'],
  ] as const) {
    vi.spyOn(console, method).mockImplementation((text) => (printed[stream] += `${text}\n`))
    vi.spyOn(process[stream], 'write').mockImplementation((text, done) => {
      printed[stream] += text
      done?.()
      return true
    })
  }
  await run(words)
  const code = process.exitCode ?? 0
  process.exitCode = undefined
  vi.restoreAllMocks()
  return { code, ...printed }
}

afterEach(() => vi.unstubAllEnvs())

test('every command describes itself and its options, and has an example of its own use', () => {
  for (const { command, words } of everyCommand()) {
    const name = ['berth', ...words].join(' ')
    expect(command.description(), name).not.toBe('')
    for (const option of command.options) expect(option.description, `${name} ${option.flags}`).not.toBe('')
    expect(examplesOf(command).join('\n'), name).toContain(name)
  }
})

test('every example is a command line that Berth accepts', async () => {
  for (const line of new Set(everyCommand().flatMap(({ command }) => examplesOf(command)))) {
    const [{ command: program }, ...rest] = everyCommand()
    const action = vi.fn()
    for (const { command } of rest) if (command.commands.length === 0) command.action(action)
    await program.parseAsync(wordsOf(line), { from: 'user' }).catch((error) => {
      if (!(error instanceof CommanderError)) throw error
    })
    expect(action, line).toHaveBeenCalledOnce()
  }
})

test('every command takes --help, and answers an unknown option with code 2 and no stack trace', async () => {
  expect(await berth('--version')).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' })
  for (const { words } of everyCommand()) {
    expect(await berth(...words, '--help'), words.join(' ')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('--json'),
      stderr: '',
    })
    const refused = await berth(...words, '--no-such\u001b[2Joption')
    expect(refused, words.join(' ')).toMatchObject({ code: 2, stdout: '' })
    expect(refused.stderr).not.toMatch(/\n\s+at |(?!\n)\p{Cc}/u)
  }
})

/** These run until they are stopped, change the machine, or read or write files. Each has tests of its own. */
const APART = ['serve', 'agent', 'demo', 'import', 'export', 'backup', 'restore']

test('every command prints JSON or a plain refusal, and no control character from a name', async () => {
  const server = await createServer()
  for (const name of Object.keys(process.env)) if (name.startsWith('OS_')) vi.stubEnv(name, undefined)
  vi.stubEnv('OS_AUTH_URL', server.url)
  vi.stubEnv('OS_TOKEN', await server.client.connection.token())
  const hostile = 'a\u001b[2J\u009b2J\u202eb'
  const { id: network_id } = await server.client.networks.create({ name: hostile })
  await server.client.subnets.create({ network_id, ip_version: 4, cidr: '192.0.2.0/24' })
  await server.client.ports.create({ network_id, name: hostile, fixed_ips: [{ ip_address: '192.0.2.10' }] })
  const history = async () => (await server.client.events.history('192.0.2.10')).history
  await expect.poll(history).toHaveLength(1)
  expect(JSON.parse((await berth('history', '192.0.2.10', '--json')).stdout)[0].name).toBe(hostile)
  expect((await berth('history', '192.0.2.10')).stdout).toContain('a\\u001b[2J\\u009b2J\\u202eb')

  const leaves = everyCommand().filter(({ command, words }) => !command.commands.length && !APART.includes(words[0]))
  for (const { command, words } of leaves) {
    const line = [...words, ...command.registeredArguments.filter(({ required }) => required).map(() => hostile)]
    for (const json of [true, false]) {
      const { code, stdout, stderr } = await berth(...line, ...(json ? ['--json'] : []))
      const name = `${words.join(' ')}: ${stderr}`
      expect(stdout + stderr, name).not.toMatch(/\n\s+at |(?![\n\t])[\p{Cc}\u202e]/u)
      if (code !== 0) expect(stderr, name).toMatch(/^(berth|error): (?!Berth failed|Cannot read prop)/)
      else if (json) for (const text of words[0] === 'events' ? stdout.trim().split('\n') : [stdout]) JSON.parse(text)
    }
  }
})
