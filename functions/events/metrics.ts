import type { Runtime } from '../../core/platform/context.ts'

const UNITS = {
  Events: 'Count',
  DeferredEvents: 'Count',
  StreamLag: 'Milliseconds',
  DeadLetters: 'Count',
  FailedTasks: 'Count',
  StuckTasks: 'Count',
  OverdueTasks: 'Count',
  FailedSweeps: 'Count',
} as const

export const METRIC_NAMESPACE = 'Berth'
export type Metric = keyof typeof UNITS

/** Logs one line in CloudWatch's embedded metric format, which takes neither a call nor a permission. */
export function emitMetrics(runtime: Runtime, requestId: string, values: Partial<Record<Metric, number>>): void {
  const Metrics = (Object.keys(values) as Metric[]).map((Name) => ({ Name, Unit: UNITS[Name] }))
  const _aws = {
    Timestamp: runtime.clock.now(),
    CloudWatchMetrics: [{ Namespace: METRIC_NAMESPACE, Dimensions: [['Table']], Metrics }],
  }
  runtime.log.info({ _aws, Table: runtime.table.name, requestId, ...values }, 'metrics')
}
