/** One line of the report. */
export interface Figure {
  readonly name: string
  readonly measured: string
  readonly target?: string
  readonly met?: boolean
}

export function rounded(value: number): string {
  return value.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 })
}

/** A figure that must be `times` as good as a peer's time. */
export function fasterThan(name: string, own: number, peer: string, theirs: number, times: number): Figure {
  return {
    name,
    measured: `${rounded(own)} ms; ${peer} ${rounded(theirs)} ms: 1/${rounded(theirs / own)}`,
    target: `1/${times}`,
    met: own * times <= theirs,
  }
}

/** A cost that may grow by only so much from a small case to a large one. */
export function grown(name: string, small: number, large: number, most: number, unit = 'ms'): Figure {
  return {
    name,
    measured: `${rounded(large)} ${unit} against ${rounded(small)}: ${rounded(large / small)} times`,
    target: `${most} times`,
    met: large <= small * most,
  }
}

export function row({ name, measured, target = '', met }: Figure): string {
  return `| ${name} | ${measured} | ${target} | ${met === undefined ? '' : met ? 'met' : '**missed**'} |`
}
