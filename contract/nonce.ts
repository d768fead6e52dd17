/** 128 random bits in hex. Not `crypto.randomUUID`, which a browser withholds from pages served over plain HTTP. */
export function nonce(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('')
}
