# Alerts for Penstock. Fit the thresholds to your plant, and silence PenstockFeedStale outside
# trading hours. After a change, run: promtool test rules alerts_test.yml
groups:
  - name: penstock
    rules:
      - alert: PenstockUnreachable
        expr: up{job="penstock"} == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: penstockd does not answer. Its data plane may still be forwarding.

      - alert: PenstockNotReady
        expr: penstock_ready == 0
        for: 10s
        labels: {severity: critical}
        annotations:
          summary: The data plane is not running. See penctl status.

      - alert: PenstockWorkerHung
        expr: penstock_worker_hung == 1
        labels: {severity: critical}
        annotations:
          summary: Worker {{ $labels.worker }} has stopped polling.

      - alert: PenstockRestarted
        expr: increase(penstock_dataplane_restarts_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The data plane has restarted, so every stream has a new session.

      - alert: PenstockFaults
        expr: penstock_faults > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Stored channels or streams are not running. See penctl status.

      - alert: PenstockLinkDown
        expr: penstock_port_link_up == 0
        labels: {severity: critical}
        annotations:
          summary: Port {{ $labels.port }} has no link.

      - alert: PenstockChannelLosesEvents
        expr: >
          increase(penstock_channel_lost_events_total[1m]) > 0
          or increase(penstock_channel_overrun_events_total[1m]) > 0
          or increase(penstock_channel_malformed_total[1m]) > 0
          or increase(penstock_channel_code_faults_total[1m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Channel {{ $labels.channel }} is losing events. See penctl top.

      - alert: PenstockStreamsLoseEvents
        expr: increase(penstock_stream_lost_events_total[1m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Streams of {{ $labels.channel }} are losing events. penctl top names them.

      - alert: PenstockJournalFails
        expr: >
          increase(penstock_journal_failures_total[1m]) > 0
          or increase(penstock_journal_missed_events_total[1m]) > 0
          or increase(penstock_journal_damaged_events_total[1m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The journal of {{ $labels.channel }} is not keeping its events. See penctl stats.

      - alert: PenstockPortDropsPackets
        expr: >
          increase(penstock_port_dropped_packets_total{
            reason!~"no_listener|other_vlan|other_protocol"}[1m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Port {{ $labels.port }} drops packets ({{ $labels.direction }}, {{ $labels.reason }}).

      - alert: PenstockSlowSubscribers
        expr: increase(penstock_stream_lapses_total[1m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Subscribers of {{ $labels.channel }} cannot keep up. penctl top names them.

      - alert: PenstockFeedStale
        expr: penstock_channel_state{state="stale"} == 1
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: The feed of {{ $labels.channel }} has stopped.

      - alert: PenstockTwinMissing
        expr: penstock_channel_twin_state{state=~"alone|out"} == 1
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: Channel {{ $labels.channel }} is not paired with its twin.

      - alert: PenstockCutOff
        expr: penstock_channel_cut_off == 1
        for: 10s
        labels: {severity: critical}
        annotations:
          summary: Channel {{ $labels.channel }} is cut off from its home. See penctl cluster status.

      - alert: PenstockWithoutEtcd
        expr: penstock_cluster_in_touch == 0
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: etcd does not answer, so nothing can be changed and no home replaced.

      - alert: PenstockWorkerBusy
        expr: rate(penstock_worker_busy_seconds_total[20s]) > 0.8
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: Worker {{ $labels.worker }} is busy over 80% of the time.

      - alert: PenstockPollsSlow
        expr: histogram_quantile(0.99, rate(penstock_worker_poll_seconds_bucket[20s])) > 0.001
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the polls of worker {{ $labels.worker }} take more than 1 ms.
