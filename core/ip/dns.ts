const LABEL = /^(?!-)[a-z0-9-]{1,63}(?<!-)$/

/** Whether a name in lower case is a host's or a domain's, with or without the final dot. */
export function isDnsName(name: string): boolean {
  const relative = name.replace(/\.$/, '')
  const labels = relative.split('.')
  // It would read as an IPv4 address.
  const numeric = labels.length > 1 && /^\d+$/.test(labels.at(-1) ?? '')
  return relative.length <= 253 && labels.every((label) => LABEL.test(label)) && !numeric
}
