/** One request. `<port2>` and the like stand for ids, which each server chooses for itself. */
export interface Step {
  method: string
  path: string
  body?: object
  /** The name for what it creates. */
  creates?: string
  asMember?: boolean
}

export function post(kind: string, attributes: object, creates?: string): Step {
  return { method: 'POST', path: `${kind}s`, body: { [kind]: attributes }, creates }
}

export function put(kind: string, name: string, attributes: object): Step {
  return { method: 'PUT', path: `${kind}s/${name}`, body: { [kind]: attributes } }
}

export function get(path: string): Step {
  return { method: 'GET', path }
}
