# In each test all is well for a minute, and then the trouble begins.
rule_files:
  - alerts.yml
evaluation_interval: 5s

tests:
  - interval: 5s
    input_series:
      - series: up{job="penstock"}
        values: 1x12 0x12
    alert_rule_test:
      - {alertname: PenstockUnreachable, eval_time: 1m}
      - alertname: PenstockUnreachable
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: penstock}
            exp_annotations:
              summary: penstockd does not answer. Its data plane may still be forwarding.

  - interval: 5s
    input_series:
      - series: penstock_ready
        values: 1x12 0x12
    alert_rule_test:
      - {alertname: PenstockNotReady, eval_time: 1m}
      - alertname: PenstockNotReady
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The data plane is not running. See penctl status.

  - interval: 5s
    input_series:
      - series: penstock_worker_hung{worker="1"}
        values: 0x12 1x12
    alert_rule_test:
      - {alertname: PenstockWorkerHung, eval_time: 1m}
      - alertname: PenstockWorkerHung
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, worker: "1"}
            exp_annotations:
              summary: Worker 1 has stopped polling.

  - interval: 5s
    input_series:
      - series: penstock_dataplane_restarts_total
        values: 2x12 3x12
    alert_rule_test:
      - {alertname: PenstockRestarted, eval_time: 1m}
      - alertname: PenstockRestarted
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The data plane has restarted, so every stream has a new session.

  - interval: 5s
    input_series:
      - series: penstock_faults
        values: 0x12 2x12
    alert_rule_test:
      - {alertname: PenstockFaults, eval_time: 1m}
      - alertname: PenstockFaults
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Stored channels or streams are not running. See penctl status.

  - interval: 5s
    input_series:
      - series: penstock_channel_lost_events_total{channel="nasdaq"}
        values: 7x12 8+1x12
    alert_rule_test:
      - {alertname: PenstockChannelLosesEvents, eval_time: 1m}
      - alertname: PenstockChannelLosesEvents
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, channel: nasdaq}
            exp_annotations:
              summary: Channel nasdaq is losing events. See penctl top.

  - interval: 5s
    input_series:
      - series: penstock_stream_lost_events_total{channel="nasdaq"}
        values: 0x12 9+9x12
    alert_rule_test:
      - {alertname: PenstockStreamsLoseEvents, eval_time: 1m}
      - alertname: PenstockStreamsLoseEvents
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, channel: nasdaq}
            exp_annotations:
              summary: Streams of nasdaq are losing events. penctl top names them.

  - interval: 5s
    input_series:
      - series: penstock_port_dropped_packets_total{port="main",direction="rx",reason="missed"}
        values: 0x12 5+5x12
      - series: penstock_port_dropped_packets_total{port="main",direction="rx",reason="no_listener"}
        values: 0+100x25
    alert_rule_test:
      - {alertname: PenstockPortDropsPackets, eval_time: 1m}
      - alertname: PenstockPortDropsPackets
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, port: main, direction: rx, reason: missed}
            exp_annotations:
              summary: Port main drops packets (rx, missed).

  - interval: 5s
    input_series:
      - series: penstock_stream_lapses_total{channel="nasdaq"}
        values: 3x12 4+1x12
    alert_rule_test:
      - {alertname: PenstockSlowSubscribers, eval_time: 1m}
      - alertname: PenstockSlowSubscribers
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, channel: nasdaq}
            exp_annotations:
              summary: Subscribers of nasdaq cannot keep up. penctl top names them.

  - interval: 5s
    input_series:
      - series: penstock_channel_state{channel="nasdaq",state="stale"}
        values: 0x12 1x12
      - series: penstock_channel_state{channel="nasdaq",state="live"}
        values: 1x12 0x12
    alert_rule_test:
      - {alertname: PenstockFeedStale, eval_time: 1m}
      - alertname: PenstockFeedStale
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, channel: nasdaq, state: stale}
            exp_annotations:
              summary: The feed of nasdaq has stopped.

  - interval: 5s
    input_series:
      - series: penstock_channel_twin_state{channel="nasdaq",state="alone"}
        values: 0x12 1x12
    alert_rule_test:
      - {alertname: PenstockTwinMissing, eval_time: 1m}
      - alertname: PenstockTwinMissing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, channel: nasdaq, state: alone}
            exp_annotations:
              summary: Channel nasdaq is not paired with its twin.

  - interval: 5s
    input_series:
      - series: penstock_worker_busy_seconds_total{worker="0"}
        values: 0+1x12 16.5+4.5x12
    alert_rule_test:
      - {alertname: PenstockWorkerBusy, eval_time: 1m}
      - alertname: PenstockWorkerBusy
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, worker: "0"}
            exp_annotations:
              summary: Worker 0 is busy over 80% of the time.

  - interval: 5s
    input_series:
      - series: penstock_worker_poll_seconds_bucket{worker="0",le="0.001"}
        values: 0+100x12 1290+90x12
      - series: penstock_worker_poll_seconds_bucket{worker="0",le="0.002"}
        values: 0+100x25
      - series: penstock_worker_poll_seconds_bucket{worker="0",le="+Inf"}
        values: 0+100x25
    alert_rule_test:
      - {alertname: PenstockPollsSlow, eval_time: 1m}
      - alertname: PenstockPollsSlow
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, worker: "0"}
            exp_annotations:
              summary: Over 1% of the polls of worker 0 take more than 1 ms.

  - interval: 5s
    input_series:
      - series: penstock_port_link_up{port="feed"}
        values: 1x12 0x12
    alert_rule_test:
      - {alertname: PenstockLinkDown, eval_time: 1m}
      - alertname: PenstockLinkDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, port: feed}
            exp_annotations:
              summary: Port feed has no link.

  - interval: 5s
    input_series:
      - series: penstock_journal_failures_total{channel="orders"}
        values: 0x12 1+50x12
    alert_rule_test:
      - {alertname: PenstockJournalFails, eval_time: 1m}
      - alertname: PenstockJournalFails
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, channel: orders}
            exp_annotations:
              summary: The journal of orders is not keeping its events. See penctl stats.

  - interval: 5s
    input_series:
      - series: penstock_channel_cut_off{channel="nasdaq"}
        values: 0x12 1x12
    alert_rule_test:
      - {alertname: PenstockCutOff, eval_time: 1m}
      - alertname: PenstockCutOff
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, channel: nasdaq}
            exp_annotations:
              summary: Channel nasdaq is cut off from its home. See penctl cluster status.

  - interval: 5s
    input_series:
      - series: penstock_cluster_in_touch
        values: 1x12 0x12
    alert_rule_test:
      - {alertname: PenstockWithoutEtcd, eval_time: 1m}
      - alertname: PenstockWithoutEtcd
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: etcd does not answer, so nothing can be changed and no home replaced.
