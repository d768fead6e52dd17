import { defineConfig } from 'vitest/config'

/** Too slow for `npm test`. `npm run test:slow` runs them. */
const SLOW = [
  'test/cli/{commands,demo,tree}.test.ts',
  'test/cli/commands/*.test.ts',
  'test/core/dhcp/{faults,races,schedule}.test.ts',
  'test/core/identity/{attempts,overload}.test.ts',
  'test/core/network/{bulk,subnets,topology-cost}.test.ts',
  'test/core/network/allocation/{cost,free-tree,model,races}.test.ts',
  'test/core/nova/events.test.ts',
  'test/core/operations/{backup/restore,check/check}.test.ts',
  'test/core/share/{drivers,faults,flat-claims,storage/crashes,subnets}.test.ts',
  'test/core/services/contract.test.ts',
  'test/formats/*.test.ts',
  'test/functions/access/access.test.ts',
  'test/functions/keystone/{directory,tokens}.test.ts',
  'test/functions/bad-input/**/*.test.ts',
  'test/functions/events/unkind-stream.test.ts',
  'test/local/{durability,serve}/**/*.test.ts',
  'test/simulation/**/*.test.ts',
]

export default defineConfig({
  test: {
    env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000 } },
    globalSetup: ['scripts/build-console.mjs'],
    projects: [
      // These two need only Node. The first one's files share a process, so a test restores any global that it changes.
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/system/**', 'test/infra/**', ...SLOW],
          isolate: false,
        },
      },
      { extends: true, test: { name: 'slow', include: SLOW } },
      // Needs SST's platform sources, which `npm run test:infra` installs.
      { extends: true, test: { name: 'infra', include: ['test/infra/**/*.test.ts'], hookTimeout: 180_000 } },
      {
        extends: true,
        test: { name: 'delays', include: ['test/system/**/*.bench.ts'], testTimeout: 1_200_000, maxWorkers: 1 },
      },
      // Needs root and the Debian packages listed in .ci/packages/.
      {
        extends: true,
        test: { name: 'system', include: ['test/system/**/*.test.ts'], testTimeout: 300_000, hookTimeout: 120_000 },
      },
    ],
  },
})
