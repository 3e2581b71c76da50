package io.tailrace.testing.mssql.standin;

import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import io.tailrace.testing.mssql.standin.Conversion.Shape;
import io.tailrace.testing.mssql.standin.Conversion.Variant;
import io.tailrace.testing.mssql.standin.Security.Securable;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** The built-in functions and operators. */
final class Functions {
  private Functions() {}

  static Formula call(String name, List<Formula> arguments, Session session) {
    String signature = name.toUpperCase(Locale.ROOT) + "/" + arguments.size();
    Database database = session.database();
    return switch (signature) {
      case "DB_NAME/0" -> Formula.constant(SqlType.NAME, database.name());
      case "DB_ID/0" -> Formula.constant(SqlType.INT, database.id());
      case "USER_NAME/0" -> Formula.constant(SqlType.NAME, session.login());
      case "CHANGE_TRACKING_CURRENT_VERSION/0" ->
          Formula.constant(SqlType.BIGINT, session.currentVersion());
      case "CHANGE_TRACKING_MIN_VALID_VERSION/1" ->
          arguments.get(0).map(SqlType.BIGINT, id -> session.minValidVersion((Long) id));
      case "DATABASEPROPERTYEX/2" -> {
        requireProperty(arguments.get(1), "Updateability");
        String answer = database.options().readOnly() ? "READ_ONLY" : "READ_WRITE";
        yield Formula.constant(SqlType.NAME, answer).as(SqlType.VARIANT);
      }
      case "SQL_VARIANT_PROPERTY/2" -> {
        requireProperty(arguments.get(1), "BaseType");
        yield arguments
            .get(0)
            .map(SqlType.NAME, value -> ((Variant) value).type().kind().sqlName())
            .as(SqlType.VARIANT);
      }
      case "HAS_PERMS_BY_NAME/3" -> {
        requireProperty(arguments.get(1), "DATABASE");
        String permission = (String) arguments.get(2).value();
        yield Formula.constant(SqlType.INT, has(session, permission, Securable.DATABASE));
      }
      case "HAS_PERMS_BY_NAME/5" -> unmasksColumn(arguments, session);
      case "COLUMNPROPERTY/3" -> {
        requireProperty(arguments.get(2), "IsDeterministic");
        yield arguments
            .get(0)
            .combine(
                arguments.get(1),
                SqlType.INT,
                (table, column) -> isDeterministic((Long) table, (String) column, session));
      }
      case "COALESCE/2" ->
          new Formula(
              arguments.get(0).type(),
              rows -> {
                Object first = arguments.get(0).on(rows);
                return first == Null.NULL ? arguments.get(1).on(rows) : first;
              });
      case "QUOTENAME/1" -> onText(arguments.get(0), text -> '[' + text.replace("]", "]]") + ']');
      case "TYPE_NAME/1" -> arguments.get(0).map(SqlType.NAME, id -> typeName((Long) id));
      case "LOWER/1" -> onText(arguments.get(0), text -> text.toLowerCase(Locale.ROOT));
      case "UPPER/1" -> onText(arguments.get(0), text -> text.toUpperCase(Locale.ROOT));
      case "RTRIM/1" -> onText(arguments.get(0), Collation::trimEnd);
      case "CHAR/1" -> arguments.get(0).map(SqlType.VARCHAR, Functions::character);
      case "NCHAR/1" -> arguments.get(0).map(SqlType.NVARCHAR, Functions::character);
      case "REPLICATE/2" -> {
        int times = Math.toIntExact((Long) arguments.get(1).value());
        yield onText(arguments.get(0), text -> text.repeat(times));
      }
      case "SWITCHOFFSET/2" -> {
        ZoneOffset offset = ZoneOffset.of((String) arguments.get(1).value());
        Formula time = arguments.get(0);
        yield time.map(time.type(), at -> ((OffsetDateTime) at).withOffsetSameInstant(offset));
      }
      case "GEOMETRY::STGEOMFROMWKB/2" -> shape(Kind.GEOMETRY, arguments);
      case "GEOGRAPHY::STGEOMFROMWKB/2" -> shape(Kind.GEOGRAPHY, arguments);
      case ".ASBINARYZM/1" ->
          arguments
              .get(0)
              .map(SqlType.VARBINARY, of -> HexFormat.of().parseHex(((Shape) of).hex()));
      case ".STSRID/1" -> arguments.get(0).map(SqlType.INT, of -> ((Shape) of).srid());
      default -> throw SqlError.unknown("the function " + signature);
    };
  }

  /** NULL where the permission does not exist on that class of securable. */
  private static Formula unmasksColumn(List<Formula> arguments, Session session) {
    requireProperty(arguments.get(1), "OBJECT");
    requireProperty(arguments.get(2), Security.UNMASK);
    requireProperty(arguments.get(4), "COLUMN");
    if (session.database().has(Quirk.UNMASK_ONLY_ON_DATABASE)) {
      return Formula.constant(SqlType.INT, Null.NULL);
    }
    return arguments
        .get(0)
        .combine(
            arguments.get(3),
            SqlType.INT,
            (table, column) -> {
              TableName name = new Tokens((String) table).tableName();
              return has(session, Security.UNMASK, Securable.of(name, (String) column));
            });
  }

  /** The one kind of column here that is not deterministic depends on the login alone. */
  private static Object isDeterministic(long table, String name, Session session) {
    Session other = new Session(session.instance(), session.database(), "");
    return session.database().table(table).stream()
        .flatMap(found -> found.columns().stream())
        .filter(column -> column.name().equals(name) && column.computed())
        .map(column -> column.source().orElseThrow())
        .<Object>map(
            source ->
                Formula.bit(
                    !(source instanceof Expression.Constant)
                        || source
                            .bind(Scope.empty(session))
                            .value()
                            .equals(source.bind(Scope.empty(other)).value())))
        .findFirst()
        .orElse(Null.NULL);
  }

  private static Long has(Session session, String permission, Securable on) {
    return Formula.bit(session.database().security().allows(session.login(), permission, on));
  }

  private static void requireProperty(Formula property, String known) {
    if (!property.value().equals(known)) {
      throw SqlError.unknown("the property " + property.value());
    }
  }

  private static Object typeName(long id) {
    return Arrays.stream(Kind.values())
        .filter(kind -> kind.userTypeId() == id)
        .<Object>map(Kind::sqlName)
        .findFirst()
        .orElse(Null.NULL);
  }

  private static Object character(Object code) {
    return Character.toString(Math.toIntExact((Long) code));
  }

  private static Formula onText(Formula text, UnaryOperator<String> mapping) {
    return text.map(text.type().common(SqlType.VARCHAR), value -> mapping.apply((String) value));
  }

  private static Formula shape(Kind kind, List<Formula> arguments) {
    return arguments
        .get(0)
        .combine(
            arguments.get(1),
            SqlType.of(kind),
            (bytes, srid) -> new Shape(HexFormat.of().formatHex((byte[]) bytes), (Long) srid));
  }

  /** CONVERT to text in a numbered style. */
  static Formula styled(Formula operand, int style) {
    return switch (operand.type().kind().sqlName() + "/" + style) {
      case "varbinary/1" ->
          operand.map(
              SqlType.VARCHAR,
              bytes -> "0x" + HexFormat.of().withUpperCase().formatHex((byte[]) bytes));
      case "float/3" ->
          operand.map(
              SqlType.VARCHAR,
              number ->
                  String.format(Locale.ROOT, "%.16e", new BigDecimal((Double) number))
                      .replaceFirst("e(.)(?=..$)", "e$1\\0"));
      case "money/2" -> operand.as(SqlType.VARCHAR);
      default -> throw SqlError.unknown("style " + style + " for " + operand.type().kind());
    };
  }

  static Formula operate(Formula left, String operator, Formula right) {
    SqlType type = left.type().common(right.type());
    BinaryOperator<Object> operation;
    if (type.kind().isText() && operator.equals("+")) {
      operation = (a, b) -> (String) a + b;
    } else {
      SqlType exact = SqlType.of(Kind.NUMERIC, 38, 0);
      operation = (a, b) -> Conversion.cast(compute(a, operator, b), exact, type);
    }
    return left.as(type).combine(right.as(type), type, operation);
  }

  private static BigDecimal compute(Object left, String operator, Object right) {
    BigDecimal a = Conversion.decimal(left);
    BigDecimal b = Conversion.decimal(right);
    return switch (operator) {
      case "+" -> a.add(b);
      case "-" -> a.subtract(b);
      case "*" -> a.multiply(b);
      default -> a.remainder(b);
    };
  }
}
