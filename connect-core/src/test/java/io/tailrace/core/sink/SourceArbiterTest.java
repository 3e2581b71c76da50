package io.tailrace.core.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.WriterIdentity;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Position;
import io.tailrace.core.sink.api.Progress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceArbiterTest {
  private static final Progress.History SHOP =
      Progress.History.startedBy(
          start("e1", "one", "shop", "db/shop", WriterIdentity.Reason.START));

  private final SourceArbiter arbiter = new SourceArbiter(List.of());

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "a restart,                    e1, one, shop,  db/shop,    START,         true",
    "a new address,                e1, one, shop,  moved/shop, START,         true",
    "an offset reset,              e2, one, shop,  db/shop,    START,         true",
    "a connector under a new name, e2, one, again, db/shop,    START,         true",
    "a restore with consent,       e2, two, shop,  db/shop,    POSITION_LOST, true",
    "a resync of another database, e2, two, crm,   crm/crm,    RESYNC,        true",
    "another server,               e2, two, crm,   crm/crm,    START,         false",
    "the same server,              e2, one, crm,   db/crm,     START,         false",
    "a clone with its slot,        e1, one, test,  clone/shop, START,         false",
    "a wrong URL with consent,     e2, two, shop,  crm/crm,    POSITION_LOST, false",
    "another server at the URL,    e2, two, shop,  db/shop,    START,         false"
  })
  void onlyTheSameDatabaseOrAResyncTakesTheLogOver(
      String name,
      String epoch,
      String lineage,
      String connector,
      String address,
      WriterIdentity.Reason reason,
      boolean admitted) {
    Entry.Start start = start(epoch, lineage, connector, address, reason);

    assertThat(arbiter.admit("next", start, "first", SHOP)).isEqualTo(admitted);
    assertThat(arbiter.fault("t", SHOP).isEmpty()).isEqualTo(admitted);
    assertThat(arbiter.wrote("next", true)).isEqualTo(!admitted);
  }

  @Test
  void aReplacedConnectorThatWritesOnIsAFault() {
    Entry.Start start = start("e2", "one", "again", "db/shop", WriterIdentity.Reason.START);
    arbiter.admit("next", start, "first", SHOP);
    Progress.History now = Progress.History.startedBy(start);

    assertThat(arbiter.wrote("first", false)).isTrue();
    assertThat(arbiter.fault("t", now)).isEmpty();
    assertThat(arbiter.wrote("first", true)).isTrue();
    assertThat(arbiter.fault("t", now).orElseThrow())
        .contains("follows the connector again", "nothing from the connector shop");
  }

  @Test
  void progressThatNamesNoRivalsHasNone() {
    String stored = "{\"nextOffset\":3,\"runs\":[\"r\"],\"sequence\":2}";

    assertThat(Json.read(stored, Progress.class).rivals()).isEmpty();
  }

  private static Entry.Start start(
      String epoch,
      String lineage,
      String connector,
      String address,
      WriterIdentity.Reason reason) {
    WriterIdentity writer = new WriterIdentity(connector, address, reason);
    return new Entry.Start(
        epoch, lineage, Map.of(), Position.counter(1), List.of(), writer, Map.of());
  }
}
