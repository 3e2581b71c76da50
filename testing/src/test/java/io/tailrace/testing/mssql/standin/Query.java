package io.tailrace.testing.mssql.standin;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** A SELECT. Its rows are found while they are sent, unless they must be sorted first. */
record Query(
    boolean distinct,
    long top,
    List<Expression> outputs,
    List<From> sources,
    Expression where,
    List<Ordering> order)
    implements Command {

  /** A source of rows; all but the first are joined by equalities on their own columns. */
  record From(Function<Session, Relation> opener, String alias, boolean outer, List<Match> on) {}

  /** One equality of a join. */
  record Match(String column, Expression value) {}

  /** One item of ORDER BY. */
  record Ordering(Expression value, boolean descending) {
    Comparator<List<List<Object>>> comparator(Scope scope) {
      Formula formula = value.bind(scope);
      Comparator<List<List<Object>>> rising =
          Comparator.comparing(formula::on, formula.type()::compare);
      return descending ? rising.reversed() : rising;
    }
  }

  @Override
  public Result run(Session session) {
    Scope scope = Scope.empty(session);
    Stream<List<List<Object>>> rows = Stream.of(List.of());
    boolean sorted = order.isEmpty();
    for (From from : sources) {
      Relation relation = from.opener().apply(session);
      if (scope.sources().isEmpty()) {
        rows = relation.scan(where).map(List::of);
        sorted |= isOrderOf(relation, from.alias());
      } else {
        rows = join(rows, from, relation, scope);
      }
      scope = scope.with(from.alias(), relation.columns());
    }
    return select(rows.filter(where.bind(scope)::holds), sorted, scope);
  }

  private Result select(Stream<List<List<Object>>> found, boolean sorted, Scope scope) {
    List<Formula> formulas = outputs.stream().map(output -> output.bind(scope)).toList();
    Stream<List<Object>> rows =
        (sorted ? found : found.sorted(comparator(scope))).map(row -> Formula.all(formulas, row));
    return new Result(
        formulas.stream().map(formula -> Column.of("", formula.type())).toList(),
        (distinct ? rows.distinct() : rows).limit(top),
        OptionalLong.empty());
  }

  private static Stream<List<List<Object>>> join(
      Stream<List<List<Object>>> left, From from, Relation right, Scope scope) {
    List<Column> by = new ArrayList<>();
    List<Formula> values = new ArrayList<>();
    for (Match match : from.on()) {
      Column column = right.columns().get(Column.placeOf(right.columns(), match.column()));
      by.add(column);
      values.add(match.value().bind(scope).as(column.type()));
    }
    Function<List<Object>, List<List<Object>>> index = right.index(by);
    List<Object> absent = Collections.nCopies(right.columns().size(), Null.NULL);
    return left.mapMulti(
        (rows, joined) -> {
          List<List<Object>> matches = index.apply(Formula.all(values, rows));
          for (List<Object> match : matches.isEmpty() && from.outer() ? List.of(absent) : matches) {
            List<List<Object>> wider = new ArrayList<>(rows);
            wider.add(match);
            joined.accept(wider);
          }
        });
  }

  private boolean isOrderOf(Relation relation, String alias) {
    List<Ordering> natural =
        relation.order().stream()
            .map(column -> new Ordering(new Expression.Name(alias, column.name()), false))
            .toList();
    return order.equals(natural);
  }

  private Comparator<List<List<Object>>> comparator(Scope scope) {
    return order.stream()
        .map(ordering -> ordering.comparator(scope))
        .reduce(Comparator::thenComparing)
        .orElseThrow();
  }
}
