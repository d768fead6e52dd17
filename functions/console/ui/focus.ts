import { useEffect } from 'preact/hooks'

/** When the control that has the focus goes away, the focus moves to what was around it, and not to the page's top. */
export function useFocusKeeper(): void {
  useEffect(() => {
    let around: Element[] = []
    function remember({ target }: FocusEvent): void {
      around = []
      for (let each = target as Element | null; each; each = each.parentElement) around.push(each)
    }
    const observer = new MutationObserver(() => {
      if (document.activeElement !== document.body || around[0]?.isConnected !== false) return
      const left = around.find((each) => each.isConnected && each.matches('section, main'))
      const heir = left?.closest('.map')?.querySelector('.cell[aria-current=true]') ?? left
      if (heir instanceof HTMLElement) heir.focus({ preventScroll: true })
    })
    addEventListener('focusin', remember)
    observer.observe(document.body, { childList: true, subtree: true })
    return () => {
      removeEventListener('focusin', remember)
      observer.disconnect()
    }
  }, [])
}
