import { createApp } from './app.ts'
import { behindGateway } from './http/gateway.ts'
import { answeringInTime } from './http/last-answer.ts'
import { lambdaRuntime, linked, required } from './runtime.ts'

const runtime = lambdaRuntime()

/** Answers API Gateway's events. */
export const handler = answeringInTime(
  runtime,
  behindGateway(
    createApp(runtime, {
      tokenKey: required('TokenKey'),
      firstAdminPassword: linked('AdminPassword'),
      publicUrl: process.env.BERTH_PUBLIC_URL?.replace(/\/+$/, '') || undefined,
    }),
  ),
)
