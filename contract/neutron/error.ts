/** A refusal in Neutron's terms. The dialect throws it itself for what is wrong with a request's form. */
export class NeutronError extends Error {
  readonly status: number
  readonly type: string

  constructor(status: number, type: string, message: string) {
    super(message)
    this.status = status
    this.type = type
  }
}

export function badRequest(message: string, type = 'HTTPBadRequest'): NeutronError {
  return new NeutronError(400, type, message)
}
