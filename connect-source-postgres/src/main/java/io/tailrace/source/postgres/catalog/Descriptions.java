package io.tailrace.source.postgres.catalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.description.ColumnDetails;
import io.tailrace.postgres.description.DescriptionKind;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.FunctionDetails;
import io.tailrace.postgres.description.PolicyDetails;
import io.tailrace.postgres.description.SearchPaths;
import io.tailrace.postgres.description.SequenceDetails;
import io.tailrace.postgres.description.TableDetails;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Descriptions that are closed under dependency, each after what it uses where that can be. */
final class Descriptions {
  /** Kinds that are described as soon as something uses them. */
  private static final Set<String> SHARED =
      Set.of("schema", "extension", "collation", "type", "sequence", "function", "view");

  private static final Set<String> UNNAMED = Set.of("extension", "constraint", "trigger", "policy");

  private final CatalogSettings settings;
  private final Translator translator;
  private final Map<String, Description> described = new LinkedHashMap<>();
  private final Map<String, Outline> outlines = new LinkedHashMap<>();
  private final Map<String, String> owners = new HashMap<>();
  private final Map<String, Long> increments = new HashMap<>();
  private final Map<String, String> spellings = new HashMap<>();
  private final Map<String, Namings.Name> names = new HashMap<>();
  private final List<FunctionDetails> callers = new ArrayList<>();
  private final Set<String> visited = new HashSet<>();
  private final Illegible illegible = new Illegible(described, owners);
  private final NameUses nameUses = new NameUses();
  private boolean hasStrayBytes;

  Descriptions(CatalogSettings settings, Allowlist allowlist) {
    this.settings = settings;
    this.translator = new Translator(allowlist);
  }

  /** Adds objects with their parts and what they use. A table that is not carried is left out. */
  Descriptions add(Collection<String> roots, List<Facts> facts) {
    Map<String, Facts> all = new HashMap<>();
    facts.forEach(one -> all.put(one.id(), one));
    facts.forEach(nameUses::add);
    roots.forEach(id -> visit(id, all));
    hasStrayBytes |= facts.stream().anyMatch(Illegible::is);
    return this;
  }

  void add(SearchPaths paths) {
    keep(SearchPaths.ID, paths);
  }

  /** The functions that have been added since the last call, but for those of triggers. */
  List<FunctionDetails> takeCallers() {
    List<FunctionDetails> taken = List.copyOf(callers);
    callers.clear();
    return taken;
  }

  /** Notes what their bodies name, and returns the ids among it that are still to be added. */
  List<String> called(Collection<String> callees) {
    callees.forEach(nameUses::addCallee);
    return callees.stream().filter(id -> !has(id)).toList();
  }

  /** After the last {@link #add}: takes out what the log cannot hold. */
  Descriptions legible() {
    if (hasStrayBytes) {
      illegible.remove();
      Stream.of(outlines, increments, spellings, names)
          .forEach(map -> map.keySet().removeAll(illegible.removed()));
    }
    return this;
  }

  Illegible illegible() {
    return illegible;
  }

  List<Description> all() {
    return List.copyOf(described.values());
  }

  /** The ids of those whose texts may have names from after the snapshot that they were read in. */
  Set<String> aheadOf(Connection inSnapshot) throws SQLException {
    Set<String> ahead = nameUses.aheadOf(inSnapshot);
    return described.keySet().stream()
        .filter(id -> ahead.contains(subject(id)))
        .collect(Collectors.toSet());
  }

  boolean has(String id) {
    return described.containsKey(id);
  }

  /** The tables among them, by id. */
  Map<String, Outline> outlines() {
    return outlines;
  }

  /** The increments of the sequences among them, by id. */
  Map<String, Long> increments() {
    return increments;
  }

  /** For the enums and composite types among them, what shapes the text of their values. */
  Map<String, String> spellings() {
    return spellings;
  }

  /** For the objects among them that a value can name, what changes when they are renamed. */
  Map<String, Namings.Name> names() {
    return names;
  }

  /** The id of the table, view or domain that a part belongs to; of any other object, its own. */
  String subject(String id) {
    return owners.getOrDefault(id, id);
  }

  private void visit(String id, Map<String, Facts> all) {
    Facts facts = all.get(id);
    if (facts == null || !visited.add(id)) {
      return;
    }
    if (facts.isPartitioned() || (facts.isTable() && facts.standing().isCarried(settings))) {
      TableDescriber.of(settings, translator, all, facts)
          .ifPresent(table -> addTable(facts, table, all));
    } else if (!facts.isTable()) {
      translator.translate(facts).ifPresent(details -> addOther(facts, details, all));
    } else if (!facts.standing().self().logged()
        && facts.standing().isChosen(settings.selection())) {
      // An unlogged or a foreign table has no rows to carry, but a column may have its row type.
      TableDescriber.of(settings, translator, all, facts)
          .flatMap(TableDescriber::rowType)
          .ifPresent(
              type -> {
                visitShared(type.uses(), all);
                keep(id, type);
              });
      return;
    }
    if (has(id) && !UNNAMED.contains(facts.kind())) {
      // A column's sequence changes its schema with the table, and is not described for that.
      String schema = facts.owner().isPresent() ? "" : facts.details().path("schema").asText();
      names.put(id, new Namings.Name(schema, facts.details().path("name").asText()));
    }
  }

  private void addTable(Facts facts, TableDescriber describer, Map<String, Facts> all) {
    TableDetails details = describer.details();
    if (details.bound() != null) {
      details.parents().forEach(parent -> visit(parent, all));
    }
    visitShared(details.uses(), all);
    visitShared(describer.sequences(), all);
    for (ColumnDetails column : details.columns()) {
      if (column.expression() != null) {
        visitShared(column.expression().uses(), all);
      }
    }
    if (facts.isTable()) {
      Table table = describer.table();
      described.put(facts.id(), table);
      outlines.put(facts.id(), describer.outline(table));
    } else {
      keep(facts.id(), details);
    }
    for (String id : details.parts()) {
      Facts part = requireNonNull(all.get(id));
      if (describer.isWithheld(part)) {
        owners.put(id, facts.id());
        translator
            .translate(part)
            .ifPresent(json -> keep(id, Json.fromTree(json, PolicyDetails.class).withhold(id)));
      } else {
        visitPart(facts.id(), id, all);
      }
    }
  }

  private void addOther(Facts facts, ObjectNode json, Map<String, Facts> all) {
    visitShared(facts.uses(on -> true), all);
    visitShared(json.findValuesAsText("multirangeSchema"), all);
    Details details =
        Details.of(new Description.Other(facts.id(), facts.kind(), json)).orElseThrow();
    keep(facts.id(), details);
    if (details instanceof FunctionDetails function && !"trigger".equals(function.result())) {
      callers.add(function);
      nameUses.addCaller(facts.id());
    }
    if (details instanceof SequenceDetails sequence) {
      increments.put(facts.id(), sequence.increment());
    }
    JsonNode of = facts.details();
    if (of.has("labels") || of.has("attributes")) {
      spellings.put(
          facts.id(),
          Shape.digest(
              of.path("labels").toString(), of.path("attributes").findValuesAsText("number")));
    }
    json.findPath("parts").forEach(part -> visitPart(facts.id(), part.asText(), all));
  }

  private void keep(String id, Details details) {
    described.put(
        id, new Description.Other(id, DescriptionKind.of(details).label(), packed(details)));
  }

  /** A source only writes details out, and as text they take a fraction of a tree's memory. */
  static JsonNode packed(Details details) {
    return JsonNodeFactory.instance.rawValueNode(new RawValue(Json.write(details)));
  }

  private void visitPart(String owner, String part, Map<String, Facts> all) {
    owners.put(part, owner);
    visit(part, all);
  }

  private void visitShared(List<String> ids, Map<String, Facts> all) {
    for (String id : ids) {
      Facts used = all.get(id);
      if (used != null
          && (SHARED.contains(used.kind())
              || (used.isTable() && !used.standing().self().logged()))) {
        visit(id, all);
      }
    }
  }
}
