package io.tailrace.testing.mssql.standin;

import java.util.List;

/** The tokens of which replies are made. */
record Reply(PacketWriter out) {
  private static final int DONE = 0xFD;
  private static final int DONE_PROC = 0xFE;
  private static final int DONE_IN_PROC = 0xFF;
  private static final int MORE = 1;
  private static final int FAILED = 2;
  private static final int COUNTED = 0x10;
  private static final int ATTENTION = 0x20;
  private static final int SELECT = 0xC1;
  private static final int UPDATE = 0xC5;
  private static final int EXECUTE = 0xE0;

  /** Version 16, without TLS. */
  void prelogin() {
    out.hex("00 000B 0006 01 0011 0001 FF 10 00 10 00 00 00 02").endMessage();
  }

  void loggedIn() {
    out.hex("E3 0800 07 05").bytes(Collation.DEFAULT.wireForm()).u8(0);
    String name = "Stand-in";
    out.u8(0xAD).u16(10 + 2 * name.length()).hex("01 74000004");
    out.u8(name.length()).bytes(PacketWriter.utf16(name)).hex("10 00 10 00");
    end(false);
  }

  void columns(List<Column> columns) {
    columns.forEach(column -> WireValues.requireSendable(column.type()));
    out.u8(0x81).u16(columns.size());
    for (Column column : columns) {
      out.number(0, 4).u16(1);
      new WireValues(out).type(column.type());
      out.u8(0);
    }
  }

  void row(List<Column> columns, List<Object> row) {
    WireValues values = new WireValues(out.u8(0xD1));
    for (int i = 0; i < row.size(); i++) {
      values.value(columns.get(i).type(), row.get(i));
    }
  }

  void selected(boolean call, long rows) {
    done(call ? DONE_IN_PROC : DONE, MORE | COUNTED, SELECT, rows);
  }

  void affected(boolean call, long rows) {
    done(call ? DONE_IN_PROC : DONE, MORE | COUNTED, UPDATE, rows);
  }

  void transaction(boolean begun) {
    out.hex(begun ? "E3 0B00 08 08 0100000000000000 00" : "E3 0B00 09 00 08 0100000000000000");
  }

  void end(boolean call) {
    if (call) {
      out.u8(0x79).number(0, 4);
    }
    done(call ? DONE_PROC : DONE, 0, call ? EXECUTE : 0, 0);
    out.endMessage();
  }

  void fail(SqlError error) {
    String message = String.valueOf(error.getMessage());
    out.u8(0xAA)
        .u16(14 + 2 * message.length())
        .number(error.number(), 4)
        .u8(1)
        .u8(error.severity());
    out.u16(message.length()).bytes(PacketWriter.utf16(message)).u8(0).u8(0).number(1, 4);
    done(DONE, FAILED, 0, 0);
    out.endMessage();
  }

  void attention() {
    done(DONE, ATTENTION, 0, 0);
    out.endMessage();
  }

  private void done(int token, int status, int command, long count) {
    out.u8(token).u16(status).u16(command).number(count, 8);
  }
}
