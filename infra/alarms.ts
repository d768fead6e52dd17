import { api } from './api.ts'
import { eventSubscriber } from './events.ts'
import { table } from './table.ts'

/** Every alarm is sent here, and its all-clear too. Subscribe a pager or an address. */
export const alarmTopic = new sst.aws.SnsTopic('Alarms')

type Watch = Omit<aws.cloudwatch.MetricAlarmArgs, 'comparisonOperator' | 'evaluationPeriods'>

/** Rings when the metric is above its threshold in each of `minutes` minutes. */
function alarm(name: string, minutes: number, watch: Watch): void {
  // Under `sst dev` they would cost each month, and ring whenever the developer stops.
  if ($dev) return
  new aws.cloudwatch.MetricAlarm(name, {
    comparisonOperator: 'GreaterThanThreshold',
    threshold: 0,
    statistic: 'Maximum',
    period: 60,
    evaluationPeriods: minutes,
    treatMissingData: 'notBreaching',
    alarmActions: [alarmTopic.arn],
    okActions: [alarmTopic.arn],
    ...watch,
  })
}

const own = { namespace: 'Berth', dimensions: { Table: table.name } }

alarm('ServerErrors', 3, {
  alarmDescription: 'The API has answered with 5xx for three minutes running. Its log has the request ids.',
  namespace: 'AWS/ApiGateway',
  metricName: '5xx',
  dimensions: { ApiId: api.nodes.api.id },
  statistic: 'Sum',
})

alarm('StreamLag', 5, {
  alarmDescription: 'Events are over a minute late. Changes that wait for 24 hours make no event.',
  namespace: 'AWS/Lambda',
  metricName: 'IteratorAge',
  dimensions: { FunctionName: eventSubscriber.nodes.function.name },
  threshold: 60_000,
})

alarm('DeadLetters', 1, {
  ...own,
  alarmDescription: 'Events could not be delivered. See `berth dead-letters`.',
  metricName: 'DeadLetters',
  treatMissingData: 'ignore',
})

// The sweeper reports this every minute, so silence means that it has stopped.
alarm('FailedTasks', 5, {
  ...own,
  alarmDescription: 'Background work has failed, or the sweeper is not running. See `berth tasks --state failed`.',
  metricName: 'FailedTasks',
  treatMissingData: 'breaching',
})

alarm('StuckTasks', 5, {
  ...own,
  alarmDescription: 'A task that never gives up keeps failing, as when Placement is out of reach. See `berth tasks`.',
  metricName: 'StuckTasks',
})

alarm('OverdueTasks', 5, {
  ...own,
  alarmDescription: "Nobody takes a task, as when a host's agent is down. See `berth tasks` and `berth host list`.",
  metricName: 'OverdueTasks',
})

alarm('FailedSweeps', 5, {
  ...own,
  alarmDescription: 'Periodic work has failed for five minutes running. The log of the sweeper has the cause.',
  metricName: 'FailedSweeps',
})
