import { deflateRawSync, inflateRawSync } from 'node:zlib'

// The one format of large values: JSON, deflated because DynamoDB bills by the kilobyte, in base64.

export function pack(json: string): string {
  return deflateRawSync(json, { level: 3 }).toString('base64')
}

/** In parts that each fit a row. Joined, they are what {@link unpack} takes. */
export function packInParts(json: string): string[] {
  return pack(json).match(/.{1,380000}/g) ?? []
}

export function unpack<T>(packed: string, decompress: (bytes: Buffer) => Buffer = inflateRawSync): T {
  return JSON.parse(decompress(Buffer.from(packed, 'base64')).toString())
}
