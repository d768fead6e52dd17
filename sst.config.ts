/// <reference path="./.sst/platform/config.d.ts" />

export default $config({
  app(input) {
    const production = input.stage === 'production'
    return { name: 'berth', home: 'aws', removal: production ? 'retain' : 'remove', protect: production }
  },
  async run() {
    const { settings } = await import('./infra/settings.ts')
    // The API's bundle includes the built console.
    const { execFileSync } = await import('node:child_process')
    execFileSync(process.execPath, ['scripts/build-console.mjs'], { stdio: 'inherit' })
    const { table } = await import('./infra/table.ts')
    const { api } = await import('./infra/api.ts')
    const { bus } = await import('./infra/events.ts')
    await import('./infra/tasks.ts')
    const { alarmTopic } = await import('./infra/alarms.ts')
    return {
      url: api.url,
      authUrl: api.url.apply((url) => `${url.replace(/\/$/, '')}/identity/v3`),
      ...(settings.domain && { domainTarget: api.nodes.domainName.domainNameConfiguration.targetDomainName }),
      table: table.name,
      bus: bus.arn,
      alarms: alarmTopic.arn,
    }
  },
})
