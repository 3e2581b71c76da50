package io.tailrace.testing.mssql.standin;

import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** A parsed expression. Only the forms that decide how a table is searched have a class. */
interface Expression {
  Expression TRUE = scope -> Formula.constant(SqlType.BIT, 1L);

  Formula bind(Scope scope);

  /** The range of a column outside which this condition cannot hold. */
  default Range range(Column column, Session session) {
    return Range.ALL;
  }

  /** Inclusive bounds; NULL is no bound. */
  record Range(Object low, Object high) {
    static final Range ALL = new Range(Null.NULL, Null.NULL);
  }

  /** A column, with the alias of its source or an empty one. */
  record Name(String alias, String column) implements Expression {
    @Override
    public Formula bind(Scope scope) {
      return scope.column(this);
    }

    boolean isIn(String source) {
      return alias.isEmpty() || alias.equalsIgnoreCase(source);
    }
  }

  /** An expression that names no column, and is computed once. */
  record Constant(Expression inner) implements Expression {
    @Override
    public Formula bind(Scope scope) {
      Formula formula = inner.bind(scope);
      return Formula.constant(formula.type(), formula.value());
    }
  }

  /** Two values and the signs of their comparison for which it holds. */
  record Comparison(Expression left, IntPredicate test, Expression right) implements Expression {
    @Override
    public Formula bind(Scope scope) {
      Formula a = left.bind(scope);
      Formula b = right.bind(scope);
      SqlType type = a.type().common(b.type());
      return a.as(type)
          .combine(b.as(type), SqlType.BIT, (x, y) -> Formula.bit(test.test(type.compare(x, y))));
    }

    @Override
    public Range range(Column column, Session session) {
      if (left instanceof Name name
          && name.column().equalsIgnoreCase(column.name())
          && right instanceof Constant) {
        Formula bound = right.bind(Scope.empty(session));
        // As on the real server, a bound of another type makes a scan of what could be a seek.
        if (bound.type().kind() == column.type().kind()) {
          Object value = bound.value();
          return new Range(test.test(-1) ? Null.NULL : value, test.test(1) ? Null.NULL : value);
        }
      }
      return Range.ALL;
    }
  }

  /** AND. There is no NOT, so an unknown operand may count as false. */
  record All(List<Expression> operands) implements Expression {
    @Override
    public Formula bind(Scope scope) {
      return decidedBy(false, operands, scope);
    }

    @Override
    public Range range(Column column, Session session) {
      return operands.get(0).range(column, session);
    }
  }

  /** OR. */
  record Any(List<Expression> operands) implements Expression {
    @Override
    public Formula bind(Scope scope) {
      return decidedBy(true, operands, scope);
    }

    @Override
    public Range range(Column column, Session session) {
      Stream<Object> lows = operands.stream().map(operand -> operand.range(column, session).low());
      return new Range(lows.min(column.type()::compare).orElseThrow(), Null.NULL);
    }
  }

  private static Formula decidedBy(boolean decisive, List<Expression> operands, Scope scope) {
    List<Formula> formulas = operands.stream().map(operand -> operand.bind(scope)).toList();
    return new Formula(
        SqlType.BIT,
        rows -> {
          for (Formula formula : formulas) {
            if (formula.holds(rows) == decisive) {
              return Formula.bit(decisive);
            }
          }
          return Formula.bit(!decisive);
        });
  }
}
