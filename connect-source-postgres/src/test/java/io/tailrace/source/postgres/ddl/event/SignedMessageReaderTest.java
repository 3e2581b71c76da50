package io.tailrace.source.postgres.ddl.event;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.ddl.event.SentEvents.Sent;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SignedMessageReaderTest {
  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();
  private final SentEvents sent = new SentEvents(database);

  @BeforeEach
  void install() {
    database.execute(TriggerInstaller.script());
  }

  @Test
  void aMessageHoldsOnceInItsOwnTransactionAndPlace() {
    database.execute("CREATE TABLE t (); COMMENT ON TABLE t IS 'a'; DROP TABLE t");
    List<Sent> all = sent.messages();
    Sent create = all.get(0);
    Sent comment = all.get(1);
    Sent drop = all.get(2);
    Sent elsewhere = new Sent(drop.xid() + 1, drop.content());
    Sent altered =
        new Sent(
            drop.xid(), ByteBuffer.wrap(text(drop).replace(" last ", " more ").getBytes(UTF_8)));

    assertThat(sent.read(List.of(create, create, altered, drop, comment, create, elsewhere)))
        .extracting(DdlEvent::command)
        .containsExactly("CREATE TABLE", "DROP TABLE");
  }

  @Test
  void otherDecodersGetAsciiInPiecesThatFitAKafkaRecord() {
    database.execute("CREATE TABLE t (); COMMENT ON TABLE t IS '" + "é".repeat(600_000) + "'");

    assertThat(sent.messages())
        .hasSizeGreaterThan(10)
        .allMatch(one -> one.content().remaining() < 150_000)
        .allMatch(one -> text(one).chars().allMatch(c -> c < 128));
    assertThat(sent.events().get(1).facts().get(0).comment()).isEqualTo("é".repeat(600_000));
  }

  @Test
  void theKeyOutlastsARefreshAndASecondInstallation() {
    database.execute(
        "CREATE TABLE t ()",
        "REFRESH MATERIALIZED VIEW tailrace.source_secret",
        TriggerInstaller.script());

    assertThat(sent.events()).extracting(DdlEvent::command).containsExactly("CREATE TABLE");
  }

  @Test
  void aRoleThatMayReadEverythingDoesNotGetTheKey() {
    String role = database.name() + "_reader";
    database.execute("CREATE ROLE " + role + " IN ROLE pg_read_all_data");
    String as = "SET SESSION AUTHORIZATION " + role;

    database.execute(
        as,
        "CREATE TEMP TABLE seen AS SELECT secret::text FROM tailrace.source_secret",
        "DO $$ BEGIN ASSERT (TABLE seen) = '16 unique words'; END $$");
    for (String key :
        List.of("tailrace.source_key()", "tailrace.source_unseal(secret)", "secret::bytea")) {
      assertThatThrownBy(
              () -> database.execute(as, "SELECT " + key + " FROM tailrace.source_secret"))
          .hasMessageFindingMatch("only a role with REPLICATION|permission denied|cannot cast");
    }
  }

  private static String text(Sent message) {
    return ISO_8859_1.decode(message.content().duplicate()).toString();
  }
}
