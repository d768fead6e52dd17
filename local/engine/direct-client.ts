import type { DynamoDBClient } from '@aws-sdk/client-dynamodb'
import type { Answer } from './transport.ts'

/**
 * Takes the SDK's commands straight to `handle`. The SDK's own client spends a fifth of a request's time on resolving
 * endpoints, user agents and schemas, for a network that is not there. Binary attributes and dates are not converted.
 */
export function directClient(
  handle: (operation: string, request: object) => Promise<Answer>,
): Pick<DynamoDBClient, 'send'> {
  return {
    async send(command: { readonly input: object }): Promise<never> {
      const operation = command.constructor.name.slice(0, -'Command'.length)
      const { status, body } = await handle(operation, command.input)
      const answer = JSON.parse(body)
      if (status === 200) return answer as never
      const name = answer.__type.replace(/.*#/, '')
      throw Object.assign(new Error(answer.message ?? answer.Message), answer, {
        name,
        $metadata: { httpStatusCode: status },
      })
    },
  }
}
