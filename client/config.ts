import type { AppliedConfig, Config } from '../contract/native/config.ts'
import { Calls } from './calls.ts'

export type { AppliedConfig, Config }

export class ConfigCalls extends Calls {
  /** The configuration in force. Secrets are shown as stars. */
  show(): Promise<Config> {
    return this.call('GET /config', {})
  }

  /** Replaces the whole configuration with the text of an INI file. */
  apply(text: string, { dryRun = false } = {}): Promise<AppliedConfig> {
    return this.call('PUT /config', { body: { text, dry_run: dryRun } })
  }
}
