import { simulated } from '../../core/share/backends/drivers/simulated.ts'

/** The simulated driver, but run by a worker and not by the request. */
export const slowDriver = {
  ...simulated,
  name: 'slow',
  open(options) {
    const driver = simulated.open(options)
    return { ...driver, abilities: { ...driver.abilities, quick: false } }
  },
}
