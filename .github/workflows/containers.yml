# The tests that the default build runs against stand-ins, on the real servers.
name: containers

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cockroach:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: mvn -B verify -Pcontainers -Dit.test='Cockroach*IT'
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: cockroach-logs
          path: testing/target/servers/*.log

  mssql:
    # Setting the repository variable ACCEPT_EULA to Y accepts Microsoft's licence for SQL Server.
    if: vars.ACCEPT_EULA == 'Y'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      ACCEPT_EULA: ${{ vars.ACCEPT_EULA }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - run: mvn -B verify -Pcontainers -Dit.test='**/mssql/*IT'
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: mssql-logs
          path: testing/target/servers/*.log
