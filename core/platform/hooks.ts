import type { Runtime } from './context.ts'

/**
 * A place where a lower domain calls on higher ones without naming them. The lower one defines the hook, and a higher
 * one lists `hook.with(…)` among the `hooks` of its domain.
 */
export class Hook<T> {
  with(value: T): Registration {
    return { hook: this, value }
  }

  /** What the domains have registered, in their order. */
  all({ domains }: Pick<Runtime, 'domains'>): T[] {
    return domains.flatMap(({ hooks = [] }) => hooks.filter(({ hook }) => hook === this).map(({ value }) => value as T))
  }
}

export interface Registration {
  readonly hook: object
  readonly value: unknown
}
