import type { DynamoDBClient } from '@aws-sdk/client-dynamodb'

/** An answer before it is put into JSON. */
export interface Reply {
  status: number
  body: object
}

/**
 * Takes the SDK's commands straight to `handle`. The SDK's own client spends a fifth of a request's time on resolving
 * endpoints, user agents and schemas, for a network that is not there. Binary attributes and dates are not converted.
 */
export function directClient(
  handle: (operation: string, request: object) => Promise<Reply>,
): Pick<DynamoDBClient, 'send'> {
  return {
    async send(command: { readonly input: object }): Promise<never> {
      const operation = command.constructor.name.slice(0, -'Command'.length)
      const { status, body } = await handle(operation, command.input)
      if (status === 200) return body as never
      const answer = body as { __type: string; message?: string; Message?: string }
      const name = answer.__type.replace(/.*#/, '')
      throw Object.assign(new Error(answer.message ?? answer.Message), answer, {
        name,
        $metadata: { httpStatusCode: status },
      })
    },
  }
}
