import { formatAddress, parseAddress } from '../../../ip/address.ts'
import { formatPrefix, parsePrefix } from '../../../ip/prefix.ts'
import { shareError } from '../../errors.ts'
import type { AccessRule } from '../../model.ts'

const NAMES = {
  user: [/^[^"/[\]:;|=,+*?<>\p{Cc}]{4,255}$/u, '4 to 255 characters, with none of " / [ ] : ; | = , + * ? < >'],
  cert: [/^\P{Cc}{1,64}$/u, "a certificate's common name, of 1 to 64 characters"],
  cephx: [/^[ -\-/-~]{1,255}$/, 'printable ASCII without a full stop'],
} as const

/** Whom a rule is for, in the one spelling that is stored. */
export function checkedClient(type: AccessRule['type'], text: string): string {
  const to = type === 'ip' ? text : text.trim()
  const refuse = (expected: string): never => {
    throw shareError('invalid_access', `A rule of type ${type} is for ${expected}, not ${JSON.stringify(text)}.`)
  }
  if (type !== 'ip') {
    const [pattern, expected] = NAMES[type]
    return pattern.test(to) && !/^[. ]+$/.test(to) ? to : refuse(expected)
  }
  const first = parseAddress(to.split('/')[0] ?? '') ?? refuse('an address or a CIDR')
  if (!to.includes('/')) return formatAddress(first)
  const block = parsePrefix(to) ?? refuse('an address or a CIDR')
  return block.first === first.value
    ? formatPrefix(block)
    : refuse(`a CIDR without host bits, as in ${formatPrefix(block)}`)
}
