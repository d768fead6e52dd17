import { defineConfig } from 'vitest/config'

// Kept out of the other projects: it runs under an emulated kernel, which takes minutes. The security groups' rules run
// here too, since they take another form where the kernel has nf_conntrack_bridge.
export default defineConfig({
  test: {
    include: ['test/kernel/*.kernel.ts', 'test/system/agent/rules.test.ts'],
    env: { BERTH_TEST_SLOWDOWN: '6' },
    maxWorkers: 1,
    testTimeout: 1_200_000,
    hookTimeout: 300_000,
  },
})
