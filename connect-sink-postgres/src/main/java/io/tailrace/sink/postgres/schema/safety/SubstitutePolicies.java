package io.tailrace.sink.postgres.schema.safety;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.PolicyDetails;
import io.tailrace.sink.postgres.schema.catalog.GraphStore;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.plan.DropPlanner;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A table that lacks a restrictive policy would show rows that the source hides. So while the
 * target cannot have such a policy, one that no row passes takes its place.
 */
public record SubstitutePolicies(SchemaGraph graph, DdlExecutor ddl, GraphStore store) {

  /** Follows a node that has changed. */
  public void follow(Node node) throws SQLException {
    for (Node policy : node.is(Kind.TABLE) ? graph.wanters(node) : List.of(node)) {
      substitute(policy);
    }
  }

  private void substitute(Node policy) throws SQLException {
    String id = policy.id + " substitute";
    Item wanted = substituteFor(policy).orElse(null);
    if (wanted == null && graph.find(id) == null) {
      return;
    }
    Node substitute = graph.node(id);
    graph.want(substitute, wanted);
    if (substitute.applied != null && !substitute.settled()) {
      ddl.execute(DropPlanner.drop(substitute));
      graph.forget(substitute);
    }
    // The reconciler would have it wait for the table's new shape, as the policy may.
    if (wanted != null && substitute.applied == null) {
      graph.place(substitute, new Place("", wanted.name()));
      ddl.change(substitute, wanted.statements().create());
      graph.apply(substitute, wanted);
    }
  }

  private Optional<Item> substituteFor(Node node) throws SQLException {
    if (!node.is(Kind.POLICY)
        || node.wanted == null
        || node.settled()
        || !(node.details() instanceof PolicyDetails policy)
        || policy.permissive()
        || graph.owner(node).applied == null) {
      return Optional.empty();
    }
    List<String> roles = policy.roles().isEmpty() ? List.of("public") : existing(node, policy);
    if (roles.isEmpty()) {
      return Optional.empty();
    }
    String on = Template.bare(SELF) + " ON " + Template.name(policy.table());
    String drop = "DROP POLICY IF EXISTS " + on;
    String clause = policy.command().equals("INSERT") ? "WITH CHECK" : "USING";
    String create =
        "%s; CREATE POLICY %s AS RESTRICTIVE FOR %s TO %s %s (false)"
            .formatted(drop, on, policy.command(), Quote.names(roles), clause);
    return Optional.of(
        Item.partOf(policy.table(), Kind.POLICY, Script.of(create, drop))
            .named(store.privateName("tailrace", node.id), "POLICY " + on));
  }

  private List<String> existing(Node node, PolicyDetails policy) throws SQLException {
    String names = policy.roles().stream().map(Quote::literal).collect(Collectors.joining(", "));
    String query = "SELECT rolname FROM pg_roles WHERE rolname IN (" + names + ") ORDER BY 1";
    return ddl.catalog().values(node, query);
  }
}
