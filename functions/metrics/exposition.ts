import { Gauge, Registry } from 'prom-client'
import { type Supply, supplies } from '../../core/operations/status/fill.ts'
import { HOST_STATES, type Survey, TASK_STATES } from '../../core/operations/status/survey.ts'
import { serviceName } from '../../core/share/backends/backends.ts'

type Sample = readonly [labels: Readonly<Record<string, string>>, value: number | bigint]

/** A survey in Prometheus's text format. */
export function exposition({ fills, unmeasured, hosts, tasks, backends, webhooks, pulse }: Survey): Promise<string> {
  const registry = new Registry()
  function gauge(name: string, help: string, samples: readonly Sample[]): void {
    if (!samples[0]) return
    const metric = new Gauge({
      name: `berth_${name}`,
      help,
      labelNames: Object.keys(samples[0][0]),
      registers: [registry],
    })
    for (const [labels, value] of samples) metric.set(labels, Number(value))
  }
  const count = (all: readonly { state: string }[], state: string): number =>
    all.filter((each) => each.state === state).length

  const subnets = fills.map((fill) => {
    const { id, cidr, family } = fill.subnet
    return { ...fill, labels: { ...placeOf({ ...fill, family }), subnet_id: id, cidr } }
  })
  gauge(
    'subnet_addresses',
    "The size of a subnet's pools.",
    subnets.map(({ labels, total }) => [labels, total]),
  )
  gauge(
    'subnet_free_addresses',
    'Those of them that no port holds.',
    subnets.map(({ labels, free }) => [labels, free]),
  )
  const racks = supplies(fills)
  const about = "a segment's subnets, or of those of a network that is not routed, without drained ones."
  gauge(
    'segment_addresses',
    `The pools of ${about}`,
    racks.map((rack) => [placeOf(rack), rack.total]),
  )
  gauge(
    'segment_free_addresses',
    `The free addresses of ${about}`,
    racks.map((rack) => [placeOf(rack), rack.free]),
  )
  gauge('unmeasured_subnets', 'Subnets that this scrape had no time for.', [[{}, unmeasured]])

  gauge(
    'hosts',
    'Hosts by state.',
    HOST_STATES.map((state) => [{ state }, count(hosts, state)]),
  )
  const unwell = hosts.filter(({ state }) => state === 'silent' || state === 'failing')
  gauge(
    'host_unwell',
    'One for each silent or failing host.',
    unwell.map(({ name, state }) => [{ host: name, state }, 1]),
  )
  const states = TASK_STATES.filter((state) => state !== 'dead_letter')
  gauge(
    'tasks',
    'Background work that is not done.',
    states.map((state) => [{ state }, count(tasks, state)]),
  )
  gauge('dead_letters', 'Deliveries of events that wait for an admin.', [[{}, count(tasks, 'dead_letter')]])
  const services = backends.map(({ backend, fault }): Sample => [{ service: serviceName(backend) }, fault ? 0 : 1])
  gauge('share_service_up', 'Whether nothing fails on the host of a share back end.', services)
  const hooks = webhooks.map(({ id, progress }): Sample => [{ webhook_id: id }, progress?.lastError ? 0 : 1])
  gauge('webhook_up', "Whether a webhook's last delivery succeeded.", hooks)
  if (pulse) {
    gauge('feed_lag_seconds', 'How long a change takes to become an event.', [[{}, pulse.lagMs / 1000]])
    gauge('sweep_timestamp_seconds', 'When the sweeper last ran.', [[{}, pulse.sweptAt / 1000]])
  }
  return registry.metrics()
}

function placeOf({ network, segment, family }: Supply): Record<string, string> {
  return {
    network_id: network.id,
    network: network.name,
    segment_id: segment?.id ?? '',
    segment: segment?.name || segment?.physicalNetwork || '',
    ip_version: String(family),
  }
}
