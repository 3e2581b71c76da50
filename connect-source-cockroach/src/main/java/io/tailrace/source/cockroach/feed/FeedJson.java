package io.tailrace.source.cockroach.feed;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.util.function.UnaryOperator;

/** JSON as CockroachDB writes it: of any size and depth, with numbers that no double can hold. */
public final class FeedJson {
  private static final int ANY = Integer.MAX_VALUE;
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(ANY)
                  .maxNumberLength(ANY)
                  .maxNameLength(ANY)
                  .maxNestingDepth(ANY)
                  .build())
          .streamWriteConstraints(StreamWriteConstraints.builder().maxNestingDepth(ANY).build())
          .build();

  private FeedJson() {}

  public static JsonParser parser(byte[] json) throws IOException {
    return FACTORY.createParser(json);
  }

  /** Writes the value at the parser's token without spaces, and each number as told. */
  public static String copy(JsonParser json, UnaryOperator<String> number) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(text)) {
      int depth = 0;
      for (JsonToken token = json.currentToken(); ; token = json.nextToken()) {
        if (token.isNumeric()) {
          out.writeNumber(number.apply(json.getText()));
        } else {
          out.copyCurrentEvent(json);
        }
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (depth == 0) {
          break;
        }
      }
    }
    return text.toString();
  }
}
