# Rules for Prometheus's JMX exporter, as an agent of each Connect worker.
includeObjectNames:
  - io.tailrace:*
  - kafka.connect:type=connect-worker-metrics,*
rules:
  - pattern: 'io.tailrace<type=(source|sink), connector="(.*)", task=(\d+)><>(insert|update|upsert|delete)s:'
    attrNameSnakeCase: true
    name: tailrace_$1_changes_total
    type: COUNTER
    labels: {connector: $2, task: $3, operation: $4}
  - pattern: 'io.tailrace<type=(source|sink), connector="(.*)", task=(\d+)><>(copied_rows|retries):'
    attrNameSnakeCase: true
    name: tailrace_$1_$4_total
    type: COUNTER
    labels: {connector: $2, task: $3}
  - pattern: 'io.tailrace<type=(source|sink), connector="(.*)", task=(\d+)><>(?!\w*position:)(\w+):'
    attrNameSnakeCase: true
    name: tailrace_$1_$4
    type: GAUGE
    labels: {connector: $2, task: $3}
  # Each table that is being copied.
  - pattern: '(?s)io.tailrace<type=sink, connector="(.*?)", task=(\d+), key=([^/]+)/(.*)><Copies>(rows|percent|rows_per_second|seconds_left|waiting):'
    attrNameSnakeCase: true
    name: tailrace_sink_copy_$5
    type: GAUGE
    labels: {connector: $1, task: $2, log: $3, table: $4}
  # A task that has failed has no metrics of its own.
  - pattern: 'kafka.connect<type=connect-worker-metrics, connector="?(.+?)"?><>connector-failed-task-count:'
    name: kafka_connect_connector_failed_task_count
    type: GAUGE
    labels: {connector: $1}
