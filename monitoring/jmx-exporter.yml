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
  # A task that has failed has no metrics of its own.
  - pattern: 'kafka.connect<type=connect-worker-metrics, connector="?(.+?)"?><>connector-failed-task-count:'
    name: kafka_connect_connector_failed_task_count
    type: GAUGE
    labels: {connector: $1}
