/** The pause of a loop, which another loop can cut short. */
export class Timer {
  private readonly signal: AbortSignal
  private woken = false
  private end: (() => void) | undefined

  constructor(signal: AbortSignal) {
    this.signal = signal
    signal.addEventListener('abort', () => this.wake(), { once: true })
  }

  /** Ends the current pause, or else the next one. */
  wake(): void {
    this.woken = true
    this.end?.()
  }

  async pause(milliseconds: number): Promise<void> {
    if (!this.woken && !this.signal.aborted) {
      let timeout: NodeJS.Timeout | undefined
      await new Promise<void>((resolve) => {
        this.end = resolve
        timeout = setTimeout(resolve, milliseconds)
      })
      clearTimeout(timeout)
    }
    this.woken = false
  }
}
