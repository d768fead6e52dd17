import { readFile } from 'node:fs/promises'
import type { Datagram } from '../blueprint.ts'
import type { ProcessId } from '../observed.ts'
import { ifMissing } from '../reason.ts'
import { execute } from './command.ts'

// A process cannot enter a network namespace from JavaScript, so these scripts run in a Node.js that `within` puts there.

/** It pauses between messages, so that a daemon which writes a file for each does not overrun its socket's buffer. */
const SEND = `(async () => {
  for (const { address, port, hex } of JSON.parse(fs.readFileSync(0, 'utf8'))) {
    const socket = dgram.createSocket(address.includes(':') ? 'udp6' : 'udp4')
    await util.promisify(socket.send).call(socket, Buffer.from(hex, 'hex'), port, address)
    socket.close()
    await timers.promises.setTimeout(2)
  }
})()`

/** Prints why there was no answer. */
const ASK = `const [address, port, hex, waitMs] = JSON.parse(fs.readFileSync(0, 'utf8'))
const end = (fault) => process.stdout.write(fault, () => process.exit())
const socket = net.connect(port, address, () => socket.write(Buffer.from(hex, 'hex')))
socket.on('data', () => end('')).on('error', ({ code }) => end(code)).on('end', () => end('it closed the connection'))
socket.setTimeout(waitMs, () => end('no answer within ' + waitMs / 1000 + ' s'))`

/** RFC 5531: a call of procedure 0 of NFS version 4, which does nothing, in one record and without credentials. */
const NFS_NULL = [0x80000028, 1, 0, 2, 100_003, 4, 0, 0, 0, 0, 0].map((word) => word.toString(16).padStart(8, '0'))

function runScript(within: readonly string[], script: string, input: unknown): Promise<string> {
  return execute([...within, process.execPath, '-e', script], JSON.stringify(input)).catch((cause: Error) => {
    // The message would quote the whole script.
    throw new Error(`Cannot reach into the namespace: ${cause.message.split('` failed: ').at(-1)}`, { cause })
  })
}

export async function sendDatagrams(within: readonly string[], datagrams: readonly Datagram[]): Promise<void> {
  await runScript(within, SEND, datagrams)
}

/** Why the NFS server at an address does not answer, if it does not. */
export async function pingNfs(within: readonly string[], address: string): Promise<string | undefined> {
  return (await runScript(within, ASK, [address, 2049, NFS_NULL.join(''), 5000])) || undefined
}

/** The bytes that wait at the UDP sockets on these ports, in a process's namespace. Undefined if there is no socket. */
export async function udpBacklog({ pid }: ProcessId, ports: readonly number[]): Promise<number | undefined> {
  const read = (table: string): Promise<string> => readFile(`/proc/${pid}/net/${table}`, 'utf8').catch(ifMissing(''))
  const sockets = [
    ...(await Promise.all(['udp', 'udp6'].map(read))).join('').matchAll(/: \w+:(\w+) \S+ \w+ \w+:(\w+)/g),
  ]
    .filter(([, port]) => ports.includes(Number(`0x${port}`)))
    .map(([, , waiting]) => Number(`0x${waiting}`))
  return sockets.length > 0 ? sockets.reduce((sum, bytes) => sum + bytes) : undefined
}
