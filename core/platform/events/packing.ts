/** Cuts a list into runs of at most `count` items and `bytes` in all. An item that is larger stands alone. */
export function runsOf<T>(
  items: readonly T[],
  most: { count: number; bytes: number },
  size: (item: T) => number,
): T[][] {
  const runs: T[][] = []
  let used = 0
  for (const item of items) {
    const run = runs.at(-1)
    const bytes = size(item)
    const fits = run && run.length < most.count && used + bytes <= most.bytes
    if (fits) run.push(item)
    else runs.push([item])
    used = fits ? used + bytes : bytes
  }
  return runs
}
