import { defineConfig } from 'vitest/config'

// Kept out of the other projects: it needs moto and Node 24, as docs/internals/testing.md says.
export default defineConfig({
  test: {
    include: ['test/aws/*.aws.ts'],
    testTimeout: 600_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 120_000, interval: 500 } },
  },
})
