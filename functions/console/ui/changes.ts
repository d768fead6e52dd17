import { createContext } from 'preact'

/** `made` rises with each change in this tab, and has whatever is shown read again. `announce('')` only does that. */
export const Changes = createContext({ made: 0, announce: (_message: string): void => {} })
