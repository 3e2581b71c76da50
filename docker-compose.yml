# A PostgreSQL database mirrored through Kafka and Connect. See docs/deployment.md.
#   mvn package -DskipTests && docker compose up -d
name: tailrace

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 60

x-postgres: &postgres
  image: postgres:18
  environment:
    POSTGRES_DB: shop
    POSTGRES_PASSWORD: tailrace
  healthcheck:
    <<: *health
    # Over TCP, because the server that runs the init scripts listens on its socket only.
    test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres, --dbname=shop]

services:
  source:
    <<: *postgres
    command: [postgres, -c, wal_level=logical]
    ports: ["127.0.0.1:5433:5432"]
    volumes: ["./examples/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro"]

  target:
    <<: *postgres
    ports: ["127.0.0.1:5434:5432"]

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093,HOST://:9094
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092,HOST://localhost:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # Otherwise a sink that starts first creates the topic, without the source's settings.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    ports: ["127.0.0.1:9094:9094"]
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]

  connect:
    image: apache/kafka:4.4.0
    command: [/opt/kafka/bin/connect-distributed.sh, /examples/worker.properties]
    ports: ["127.0.0.1:8083:8083"]
    volumes:
      - ./examples:/examples:ro
      # Without a build first, this fails instead of mounting an empty folder.
      - type: bind
        source: ./cli/target/tailrace/plugins
        target: /plugins
        read_only: true
        bind: {create_host_path: false}
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8083/health"]

  register:
    image: curlimages/curl:8.11.1
    volumes: ["./examples:/examples:ro"]
    entrypoint: [sh, -ec]
    command:
      - |
        for name in postgres-source postgres-sink; do
          curl --silent --show-error --fail-with-body --retry 10 --retry-all-errors \
            --request PUT --json @/examples/$$name.json http://connect:8083/connectors/$$name/config
        done
    depends_on:
      source: {condition: service_healthy}
      target: {condition: service_healthy}
      connect: {condition: service_healthy}

  # docker compose --profile cockroach up -d. See docs/cockroachdb.md.
  cockroach:
    profiles: [cockroach]
    image: cockroachdb/cockroach:latest-v25.4
    command: [start-single-node, --insecure]
    environment:
      COCKROACH_DATABASE: fleet
    ports: ["127.0.0.1:26257:26257"]
    volumes: ["./examples/cockroach-fleet.sql:/docker-entrypoint-initdb.d/fleet.sql:ro"]
    healthcheck:
      <<: *health
      test: [CMD, cockroach, sql, --insecure, --execute, SELECT 1 FROM fleet.vehicles]

  register-cockroach:
    profiles: [cockroach]
    image: curlimages/curl:8.11.1
    volumes: ["./examples:/examples:ro"]
    entrypoint: [sh, -ec]
    command:
      - |
        for name in cockroach-source cockroach-sink; do
          curl --silent --show-error --fail-with-body --retry 10 --retry-all-errors \
            --request PUT --json @/examples/$$name.json http://connect:8083/connectors/$$name/config
        done
    depends_on:
      cockroach: {condition: service_healthy}
      target: {condition: service_healthy}
      connect: {condition: service_healthy}

  # ACCEPT_EULA=Y docker compose --profile mssql up -d, if you accept Microsoft's licence.
  # See docs/sql-server.md.
  mssql:
    profiles: [mssql]
    image: mcr.microsoft.com/mssql/server:2022-latest
    environment:
      ACCEPT_EULA: ${ACCEPT_EULA:-N}
      MSSQL_SA_PASSWORD: Tailrace-1
      SQLCMDPASSWORD: Tailrace-1
    ports: ["127.0.0.1:1433:1433"]
    healthcheck:
      <<: *health
      test: [CMD, /opt/mssql-tools18/bin/sqlcmd, -C, -b, -U, sa, -Q, SELECT 1]

  load-mssql:
    profiles: [mssql]
    image: mcr.microsoft.com/mssql/server:2022-latest
    environment:
      SQLCMDPASSWORD: Tailrace-1
    volumes: ["./examples:/examples:ro"]
    entrypoint: [/opt/mssql-tools18/bin/sqlcmd, -C, -b, -S, mssql, -U, sa, -i, /examples/mssql-stock.sql]
    depends_on:
      mssql: {condition: service_healthy}

  register-mssql:
    profiles: [mssql]
    image: curlimages/curl:8.11.1
    volumes: ["./examples:/examples:ro"]
    entrypoint: [sh, -ec]
    command:
      - |
        for name in mssql-source mssql-sink; do
          curl --silent --show-error --fail-with-body --retry 10 --retry-all-errors \
            --request PUT --json @/examples/$$name.json http://connect:8083/connectors/$$name/config
        done
    depends_on:
      load-mssql: {condition: service_completed_successfully}
      target: {condition: service_healthy}
      connect: {condition: service_healthy}
