package io.tailrace.core.source.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class VersionedMapTest {
  @Test
  void aVersionThatIsReadLaterShowsTheMapAsItWas() {
    Random random = new Random(1);
    VersionedMap<Integer> map = new VersionedMap<>();
    Map<String, Integer> model = new TreeMap<>();
    List<Map<String, Integer>> versions = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (int edit = 0; edit < 1000; edit++) {
      String key = "t" + random.nextInt(30);
      if (random.nextInt(3) == 0) {
        assertThat(map.remove(key)).isEqualTo(model.remove(key));
      } else {
        map.put(key, edit);
        model.put(key, edit);
      }
      versions.add(map.version());
      expected.add(model.toString());
    }

    assertThat(versions).map(Map::toString).isEqualTo(expected);
  }
}
