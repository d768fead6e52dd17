# Alert rules for Berth's /metrics. They expect the scrape job to be called berth.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        expr: up{job="berth"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Berth does not answer, or refuses Prometheus's credential.

      - alert: BerthSegmentNearlyFull
        expr: berth_segment_free_addresses / berth_segment_addresses < 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.network }} {{ $labels.segment }} has {{ $value | humanizePercentage }} of its IPv{{ $labels.ip_version }} addresses left."

      - alert: BerthHostUnwell
        expr: berth_host_unwell == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Host {{ $labels.host }} is {{ $labels.state }}. Run: berth host show {{ $labels.host }}"

      - alert: BerthShareServiceDown
        expr: berth_share_service_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Shares of {{ $labels.service }} are not served. Run: berth status"

      - alert: BerthTasksNeedAttention
        expr: berth_tasks{state!="active"} > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} tasks are {{ $labels.state }}. Run: berth tasks"

      - alert: BerthDeadLetters
        expr: berth_dead_letters > 0
        labels: { severity: warning }
        annotations:
          summary: "Events could not be delivered. Run: berth dead-letters"

      - alert: BerthFeedLags
        expr: berth_feed_lag_seconds > 60
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Events, DHCP leases and security group rules are {{ $value | humanizeDuration }} late.

      - alert: BerthSweeperStopped
        expr: time() - berth_sweep_timestamp_seconds > 300
        labels: { severity: critical }
        annotations:
          summary: The sweeper has not run, so silent hosts go unnoticed and failed work is not retried.

      - alert: BerthRequestsFail
        expr: sum(rate(berth_request_duration_seconds_count{status=~"5.."}[5m])) / sum(rate(berth_request_duration_seconds_count[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to berth serve fail."
