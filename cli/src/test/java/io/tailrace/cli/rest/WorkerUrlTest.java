package io.tailrace.cli.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class WorkerUrlTest {
  @ParameterizedTest
  @CsvSource({
    "127.0.0.1:%d, /connectors null",
    "' HTTP://127.0.0.1:%d/ ', /connectors null",
    "http://127.0.0.1:%d/connectors/, /connectors null",
    "http://127.0.0.1:%d/behind/proxy/, /behind/proxy/connectors null",
    "http://me:p%%40ss+@127.0.0.1:%d, /connectors Basic bWU6cEBzcys="
  })
  void reachesTheWorker(String typed, String request) throws IOException {
    HttpServer standIn =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    standIn.createContext(
        "/",
        exchange -> {
          byte[] echo =
              "[\"%s %s\"]"
                  .formatted(
                      exchange.getRequestURI(),
                      exchange.getRequestHeaders().getFirst("Authorization"))
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(200, echo.length);
          exchange.getResponseBody().write(echo);
          exchange.close();
        });
    standIn.start();
    try {
      assertThat(
              new WorkerUrl()
                  .convert(typed.formatted(standIn.getAddress().getPort()))
                  .send("GET", "/connectors", null)
                  .valueStream()
                  .map(JsonNode::asText))
          .containsExactly(request);
    } finally {
      standIn.stop(0);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "postgresql://me:hunter2@db/shop",
        "host:99999",
        "me:hunter2%@host",
        "kafka_connect:8083"
      })
  void refusesWithoutQuotingTheUrl(String typed) {
    assertThatThrownBy(() -> new WorkerUrl().convert(typed))
        .isInstanceOf(TypeConversionException.class)
        .hasMessageNotContaining("hunter2");
  }
}
