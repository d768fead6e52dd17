import { createApp } from './app.ts'
import { behindGateway } from './http/gateway.ts'
import { lambdaRuntime, linked, required } from './runtime.ts'

/** Answers API Gateway's events. */
export const handler = behindGateway(
  createApp(lambdaRuntime(), {
    tokenKey: required('TokenKey'),
    firstAdminPassword: linked('AdminPassword'),
    publicUrl: process.env.BERTH_PUBLIC_URL?.replace(/\/+$/, '') || undefined,
  }),
)
