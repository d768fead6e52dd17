export const CONCERN_KINDS = [
  'background',
  'host',
  'share_service',
  'segment',
  'network',
  'share_server',
  'share',
  'task',
  'dead_letter',
  'webhook',
] as const

/** Something that needs an operator's attention. */
export interface Concern {
  readonly kind: (typeof CONCERN_KINDS)[number]
  readonly id: string
  readonly name: string
  readonly message: string
  readonly since: number | null
  /** For a segment. */
  readonly networkId?: string
}
