package io.tailrace.cli.log;

import io.tailrace.core.log.Frame;
import io.tailrace.core.model.Json;
import java.util.Map;

/** Reads a frame from what Connect's {@code JsonConverter} wrote, with or without a schema. */
public final class FrameJson {
  /** Holds the value beside its schema, and as a string in the envelope of {@code kcat -J}. */
  private static final String PAYLOAD = "payload";

  private FrameJson() {}

  /**
   * Reads a record's value, bare or in kcat's envelope.
   *
   * @throws IllegalArgumentException with the cause, if it is not a sound frame
   */
  public static Frame read(String json) {
    Map<?, ?> object = Json.read(json, Map.class);
    Object payload = object == null ? null : object.get(PAYLOAD);
    if (payload instanceof String value) {
      return read(value);
    }
    return Frame.from(payload == null ? object : payload);
  }
}
