import { type DestinationStream, pino, stdSerializers, stdTimeFunctions } from 'pino'
import type { Log } from '../core/platform/context.ts'

/** One JSON object a line. Nothing logs a secret on purpose; the redactions are for a slip. */
export function createLog(destination: DestinationStream): Log {
  return pino(
    {
      base: null,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: { err: stdSerializers.errWithCause, error: stdSerializers.errWithCause },
      redact: ['password', 'secret', 'secrets', 'token'],
    },
    destination,
  )
}
