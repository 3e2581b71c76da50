# Prometheus alert rules for the metrics of jmx-exporter.yml. Fit the thresholds to your databases.
groups:
  - name: tailrace
    rules:
      - alert: TailraceTaskFailed
        expr: kafka_connect_connector_failed_task_count > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A task of {{ $labels.connector }} has failed.
          description: "`tailrace status` shows the cause. A PostgreSQL source keeps WAL until it runs again."
      - alert: TailraceSourceGone
        expr: >-
          max by (connector) (present_over_time(tailrace_source_caught_up[1d]))
          unless max by (connector) (tailrace_source_caught_up)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.connector }} has stopped reporting.
          description: Its replication slot still keeps WAL. Start it again, or run `tailrace remove`.
      - alert: TailraceSourceRetainsWal
        expr: tailrace_source_retained_bytes > 10 * 2 ^ 30
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The source of {{ $labels.connector }} keeps {{ $value | humanize1024 }}B of WAL.
          description: Look for a long transaction, or a Kafka that takes no records.
      - alert: TailraceSourceRetrying
        expr: increase(tailrace_source_retries_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.connector }} keeps failing to read its source."
          description: The worker's log names the error.
      - alert: TailraceTargetUnreachable
        expr: tailrace_sink_connected == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.connector }} has no session on its target."
          description: The worker's log names the error. Nothing is lost while the topic retains the log.
      # A quiet SQL Server source sends a heartbeat only every five minutes.
      - alert: TailraceTargetStale
        expr: tailrace_sink_lag_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The target of {{ $labels.connector }} is {{ $value | humanizeDuration }} behind.
          description: If the source's lag is low, the target is slow or blocked; otherwise the source is.
      - alert: TailraceCopyWaiting
        expr: tailrace_sink_copy_waiting == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The copy of {{ $labels.table }} at {{ $labels.connector }} is held up.
          description: "`tailrace status` says by what, such as the process of an old transaction."
      - alert: TailraceTargetDiverged
        expr: tailrace_sink_faults > 0 or tailrace_sink_broken_tables > 0
        labels: {severity: critical}
        annotations:
          summary: The target of {{ $labels.connector }} has a broken table, a gap or a second writer.
          description: "`tailrace status` names the tables and their causes. Mend those, then run `tailrace resync`."
      - alert: TailraceRowsQuarantined
        expr: tailrace_sink_quarantined_rows > 0
        labels: {severity: warning}
        annotations:
          summary: The target of {{ $labels.connector }} has refused {{ $value }} changes.
          description: "`tailrace quarantine` lists them with their causes. Mend those, then add `--retry`."
