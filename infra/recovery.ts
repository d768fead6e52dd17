/** What Berth needs of a table that this deployment did not make. */
export interface Found {
  readonly name: string
  readonly streamEnabled?: boolean
  readonly streamViewType?: string
  readonly ttl?: { enabled?: boolean; attributeName?: string }
  readonly pointInTimeRecovery?: { enabled: boolean }
}

/** Point-in-time recovery makes a table without a stream, TTL or recovery of its own. Throws until it has all three. */
export function requireReady({ name, streamEnabled, streamViewType, ttl, pointInTimeRecovery }: Found): void {
  const command = (verb: string, option: string): string => `aws dynamodb ${verb} --table-name ${name} ${option}`
  const missing = [
    !(streamEnabled && streamViewType === 'NEW_AND_OLD_IMAGES') &&
      command('update-table', '--stream-specification StreamEnabled=true,StreamViewType=NEW_AND_OLD_IMAGES'),
    !(ttl?.enabled && ttl.attributeName === 'ttl') &&
      command('update-time-to-live', '--time-to-live-specification Enabled=true,AttributeName=ttl'),
    !pointInTimeRecovery?.enabled &&
      command('update-continuous-backups', '--point-in-time-recovery-specification PointInTimeRecoveryEnabled=true'),
  ].filter(Boolean)
  if (missing.length > 0) {
    throw new Error(`The recovered table ${name} is not ready. Run this, and deploy again:\n${missing.join('\n')}`)
  }
}
