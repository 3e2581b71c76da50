package io.tailrace.testing.mssql.standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Comparator;
import java.util.HexFormat;

/** How text compares and which characters a varchar can hold, as the collation's name says. */
record Collation(String name) {
  static final Collation DEFAULT = new Collation("SQL_Latin1_General_CP1_CI_AS");

  private static final Charset WESTERN = Charset.forName("windows-1252");
  private static final Charset CYRILLIC = Charset.forName("windows-1251");

  int compare(String left, String right, boolean unicode) {
    Comparator<String> order =
        name.contains("_CI") ? String.CASE_INSENSITIVE_ORDER : Comparator.naturalOrder();
    String a = trimEnd(left);
    String b = trimEnd(right);
    // Unicode text sorts by words, past hyphens. A varchar key compared as nvarchar is misordered.
    int byWords = unicode ? order.compare(a.replace("-", ""), b.replace("-", "")) : 0;
    return byWords != 0 ? byWords : order.compare(a, b);
  }

  static String trimEnd(String text) {
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == ' ') {
      end--;
    }
    return text.substring(0, end);
  }

  /** The text with a question mark for each character that the code page lacks. */
  String restrict(String text) {
    if (text.chars().allMatch(c -> c < 0x80) || isUndefinedByte(text)) {
      return text;
    }
    return new String(text.getBytes(charset()), charset());
  }

  byte[] encode(String text) {
    return isUndefinedByte(text) ? new byte[] {(byte) 0x81} : text.getBytes(charset());
  }

  /** CHAR(129) can be stored although code page 1252 gives it no character. */
  private static boolean isUndefinedByte(String text) {
    return text.equals("\u0081");
  }

  byte[] wireForm() {
    Charset charset = charset();
    String hex = charset.equals(UTF_8) ? "0904D02400" : "0904D00034";
    return HexFormat.of().parseHex(charset.equals(CYRILLIC) ? "1904D00000" : hex);
  }

  private Charset charset() {
    if (name.endsWith("_UTF8")) {
      return UTF_8;
    }
    return name.startsWith("Cyrillic") ? CYRILLIC : WESTERN;
  }
}
