package io.tailrace.sink.postgres.schema.translate;

import io.tailrace.postgres.description.TableDetails;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.model.Trait;
import java.util.List;
import java.util.regex.Pattern;

/** The items that make a table a partition or an inheritance child of its parents. */
final class LinkItems {
  private static final Pattern CONSTANT = Pattern.compile("'(?:[^']++|'')*+'");

  private LinkItems() {}

  static void of(Draft draft, TableDetails table) {
    String child = Template.name(draft.id());
    for (String parent : table.parents()) {
      String alter = "ALTER TABLE " + child;
      String above = Template.name(parent);
      Script script =
          table.bound() == null
              ? Script.of(alter + " INHERIT " + above, alter + " NO INHERIT " + above)
              : attach(draft, table, parent, table.bound());
      draft.put(
          ItemIds.link(draft.id(), parent),
          Item.partOf(draft.id(), Kind.LINK, script.unless(Probes.link(draft.id(), parent)))
              .using(List.of(parent)));
    }
  }

  private static Script attach(Draft draft, TableDetails table, String parent, String bound) {
    // A bound's constants have no casts that would tell the names of relations from texts.
    String cast =
        isKeyedByRelation(draft, table, parent)
            ? CONSTANT.matcher(bound).replaceAll("$0::regclass")
            : bound;
    boolean byNames = !cast.equals(bound);
    String template = byNames ? draft.binder(draft.named(cast)).bind(cast) : bound;
    String alter = "ALTER TABLE " + Template.name(parent);
    String partition = " PARTITION " + Template.name(draft.id());
    return Script.of(alter + " ATTACH" + partition + ' ' + template, alter + " DETACH" + partition)
        .withTrait(Trait.DEFAULT_PARTITION, bound.equals("DEFAULT"))
        .withTrait(Trait.HASH_PARTITION, bound.startsWith("FOR VALUES WITH"))
        .withTrait(Trait.BOUND_NAMES_RELATIONS, byNames);
  }

  private static boolean isKeyedByRelation(Draft draft, TableDetails partition, String parent) {
    if (!(draft.details(parent) instanceof TableDetails above) || above.partitionKey() == null) {
      return false;
    }
    String key = above.partitionKey().sql().replace("\"", "");
    return partition.columns().stream()
        .anyMatch(it -> it.type().sql().equals("regclass") && key.endsWith(" (" + it.name() + ')'));
  }
}
