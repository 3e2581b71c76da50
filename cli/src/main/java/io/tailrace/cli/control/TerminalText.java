package io.tailrace.cli.control;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.regex.Pattern;

/** How the commands write numbers, and text that came from a database. */
public final class TerminalText {
  private static final String CONTROL =
      "[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]";
  private static final Pattern ESCAPED = Pattern.compile("[" + CONTROL + "&&[^\t\n]]");
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .enable(SerializationFeature.INDENT_OUTPUT)
          .build();

  private TerminalText() {}

  /** Such as "1 row" and "1,200 rows". */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** Such as "45 s", "12 min" and "3 h 5 min". */
  public static String duration(long seconds) {
    if (seconds < 120) {
      return seconds + " s";
    }
    long minutes = Math.round(seconds / 60.0);
    return minutes < 120 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
  }

  /** Now, as in a worker's log. */
  public static String timeOfDay() {
    return String.format(Locale.ROOT, "%tT", LocalTime.now(ZoneId.systemDefault()));
  }

  /** In ASCII, so that no terminal's encoding can change it. */
  public static String json(Object value) {
    try {
      return JSON.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(e);
    }
  }

  /** As one word of a shell's command line. */
  public static String forShell(String text) {
    return text.matches("[\\w.,:=/-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }

  /** Without line ends, or anything else that a terminal would act on. */
  public static String oneLine(String text) {
    return text.replaceAll(CONTROL + '+', " ");
  }

  /** Keeps tabs and line feeds, and spells out whatever else a terminal would act on. */
  public static String escapeControls(String text) {
    return ESCAPED
        .matcher(text)
        .replaceAll(found -> "\\\\u%04X".formatted((int) found.group().charAt(0)));
  }
}
