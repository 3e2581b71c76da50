package io.tailrace.core.source.delivery;

/** What to do about a record that Kafka refuses. The task and the command say the same. */
public final class SendRemedies {
  private static final String SIZE =
      " Kafka's default of 1 MB holds any frame; an event in Debezium's format needs room for its row.";

  public static final String COMPACTED =
      "A compacted topic refuses records without a key, as frames are: set the topic's cleanup.policy=delete.";

  public static final String TOO_LARGE_FOR_TOPIC =
      "Raise the topic's max.message.bytes, which defaults to the broker's message.max.bytes."
          + SIZE;

  public static final String TOO_LARGE_FOR_PRODUCER =
      "Raise the producer's max.request.size, with the connector's producer.override.max.request.size."
          + SIZE;

  public static final String RESTART = "Then restart the task; it sends the record again.";

  private SendRemedies() {}
}
