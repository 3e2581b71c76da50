package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Tokens.Sort;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/** Parses expressions and type names. */
final class ExpressionParser {
  private static final Map<String, IntPredicate> COMPARISONS =
      Map.of(
          "=", sign -> sign == 0,
          "<>", sign -> sign != 0,
          "<", sign -> sign < 0,
          "<=", sign -> sign <= 0,
          ">", sign -> sign > 0,
          ">=", sign -> sign >= 0);

  private final Tokens tokens;
  private int namesSeen;

  ExpressionParser(Tokens tokens) {
    this.tokens = tokens;
  }

  Expression where() {
    return tokens.accept("WHERE") ? condition() : Expression.TRUE;
  }

  Expression condition() {
    List<Expression> any = tokens.separatedBy("OR", this::conjunction);
    return any.size() == 1 ? any.get(0) : new Expression.Any(any);
  }

  private Expression conjunction() {
    List<Expression> all = tokens.separatedBy("AND", this::comparison);
    return all.size() == 1 ? all.get(0) : new Expression.All(all);
  }

  private Expression comparison() {
    Expression left = value();
    for (Map.Entry<String, IntPredicate> comparison : COMPARISONS.entrySet()) {
      if (tokens.accept(comparison.getKey())) {
        return new Expression.Comparison(left, comparison.getValue(), value());
      }
    }
    if (tokens.accept("IN")) {
      return new Expression.Any(tokens.parenthesized(() -> equality(left, value())));
    } else if (tokens.accept("IS NULL")) {
      return scope -> {
        Formula operand = left.bind(scope);
        return new Formula(SqlType.BIT, rows -> Formula.bit(operand.on(rows) == Null.NULL));
      };
    }
    return left;
  }

  private static Expression equality(Expression left, Expression right) {
    return new Expression.Comparison(left, sign -> sign == 0, right);
  }

  Expression value() {
    int before = namesSeen;
    Expression sum = operations(List.of("+", "-"), () -> operations(List.of("*", "%"), this::term));
    return namesSeen == before ? new Expression.Constant(sum) : sum;
  }

  private Expression operations(List<String> operators, Supplier<Expression> operand) {
    Expression result = operand.get();
    while (true) {
      Optional<String> operator = operators.stream().filter(tokens::accept).findFirst();
      if (operator.isEmpty()) {
        return result;
      }
      Expression left = result;
      Expression right = operand.get();
      result = scope -> Functions.operate(left.bind(scope), operator.get(), right.bind(scope));
    }
  }

  private Expression term() {
    Expression primary = primary();
    if (!tokens.accept("COLLATE")) {
      return primary;
    }
    Collation collation = new Collation(tokens.take(Sort.WORD));
    return scope -> {
      Formula text = primary.bind(scope);
      return text.as(text.type().collate(collation));
    };
  }

  private Expression primary() {
    if (tokens.accept("(")) {
      Expression inner = condition();
      tokens.expect(")");
      return inner;
    } else if (tokens.accept("-")) {
      return number("-" + tokens.take(Sort.NUMBER));
    } else if (tokens.at(Sort.NUMBER)) {
      return number(tokens.take(Sort.NUMBER));
    } else if (tokens.at(Sort.TEXT)) {
      String literal = tokens.take(Sort.TEXT);
      String text = Tokens.unquote(literal);
      return literal.startsWith("N")
          ? literal(SqlType.NVARCHAR, text)
          : literal(SqlType.VARCHAR, Collation.DEFAULT.restrict(text));
    } else if (tokens.at(Sort.BYTES)) {
      String hex = tokens.take(Sort.BYTES).substring(2);
      return literal(SqlType.VARBINARY, HexFormat.of().parseHex(hex));
    } else if (tokens.accept("NULL")) {
      return literal(SqlType.INT, Null.NULL);
    } else if (tokens.accept("CAST (")) {
      return cast();
    } else if (tokens.accept("CONVERT (")) {
      return convert();
    } else if (tokens.accept("CASE")) {
      return choice();
    }
    return named();
  }

  private static Expression literal(SqlType type, Object value) {
    return scope -> Formula.constant(type, value);
  }

  private static Expression number(String text) {
    BigDecimal number = new BigDecimal(text);
    if (text.contains("e") || text.contains("E")) {
      return literal(SqlType.of(Kind.FLOAT), number.doubleValue());
    } else if (number.scale() == 0 && number.toBigInteger().bitLength() < Integer.SIZE) {
      return literal(SqlType.INT, number.longValue());
    }
    return literal(SqlType.of(Kind.NUMERIC, 38, number.scale()), number);
  }

  private Expression cast() {
    Expression operand = value();
    tokens.expect("AS");
    SqlType type = type();
    tokens.expect(")");
    return scope -> {
      Formula formula = operand.bind(scope);
      return formula.as(type.collate(formula.type().collation()));
    };
  }

  private Expression convert() {
    SqlType type = type();
    tokens.expect(",");
    Expression operand = value();
    tokens.expect(",");
    int style = tokens.integer();
    tokens.expect(")");
    return scope -> Functions.styled(operand.bind(scope), style).as(type);
  }

  private Expression choice() {
    if (tokens.accept("ELSE")) {
      Expression otherwise = value();
      tokens.expect("END");
      return otherwise;
    }
    tokens.expect("WHEN");
    Expression when = condition();
    tokens.expect("THEN");
    Expression then = value();
    Expression rest = choice();
    return scope -> {
      Formula test = when.bind(scope);
      Formula chosen = then.bind(scope);
      Formula other = rest.bind(scope).as(chosen.type());
      return new Formula(chosen.type(), rows -> (test.holds(rows) ? chosen : other).on(rows));
    };
  }

  private Expression named() {
    String first = tokens.name();
    if (first.startsWith("@")) {
      return scope -> scope.session().variable(first);
    } else if (tokens.accept("::")) {
      return call(first + "::" + tokens.name(), arguments());
    } else if (tokens.accept("( )")) {
      return call(first, List.of());
    } else if (tokens.accept("(")) {
      List<Expression> arguments = tokens.separatedBy(",", this::value);
      tokens.expect(")");
      return call(first, arguments);
    }
    namesSeen++;
    Expression column =
        tokens.accept(".")
            ? new Expression.Name(first, tokens.name())
            : new Expression.Name("", first);
    if (tokens.accept(". AsBinaryZM ( )")) {
      return call(".AsBinaryZM", List.of(column));
    }
    return tokens.accept(". STSrid") ? call(".STSrid", List.of(column)) : column;
  }

  private List<Expression> arguments() {
    return tokens.parenthesized(this::value);
  }

  private static Expression call(String function, List<Expression> arguments) {
    return scope ->
        Functions.call(
            function,
            arguments.stream().map(argument -> argument.bind(scope)).toList(),
            scope.session());
  }

  SqlType type() {
    SqlType plain = SqlType.of(Kind.named(tokens.name()));
    if (!tokens.accept("(")) {
      return plain;
    }
    int first = tokens.accept("MAX") ? SqlType.MAX : tokens.integer();
    int second = tokens.accept(",") ? tokens.integer() : 0;
    tokens.expect(")");
    return switch (plain.kind()) {
      case TIME, DATETIME2, DATETIMEOFFSET -> SqlType.of(plain.kind(), 0, first);
      case CHAR, NCHAR, VARCHAR, NVARCHAR, BINARY, VARBINARY, DECIMAL, NUMERIC ->
          SqlType.of(plain.kind(), first, second);
      default -> throw new SqlError(291, "Invalid attributes for " + plain.kind().sqlName() + ".");
    };
  }
}
