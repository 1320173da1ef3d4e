import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.cql.*;
import com.datastax.oss.driver.api.core.data.*;
import com.datastax.oss.driver.api.core.metadata.schema.*;
import com.datastax.oss.driver.api.core.servererrors.*;
import java.net.InetSocketAddress;
import java.util.*;
import java.util.stream.*;

/** Tests the Java driver against the server on the port in args[0]. */
public class Check {
  public static void main(String[] args) throws InterruptedException {
    try (CqlSession session = connect(args[0]);
        CqlSession otherSession = connect(args[0])) {
      assertEqual(session.getContext().getProtocolVersion().getCode(), 5);
      checkSchema(session);
      checkUsers(session);
      checkEvents(session);
      checkExpiry(session);
      checkAlter(session, otherSession);
      assertRejected(session, "SELEC 1", SyntaxError.class);
      assertRejected(session, "SELECT * FROM nowhere", InvalidQueryException.class);
      assertRejected(session, "CREATE TABLE users (id int PRIMARY KEY)", AlreadyExistsException.class);
    }
  }

  static CqlSession connect(String port) {
    CqlSessionBuilder builder = CqlSession.builder()
        .addContactPoint(new InetSocketAddress("127.0.0.1", Integer.parseInt(port)))
        .withLocalDatacenter("datacenter1")
        .withKeyspace("shop");
    String password = System.getenv("EBB_PASSWORD");
    if (password != null) {
      builder.withAuthCredentials("tester", password).withConfigLoader(
          DriverConfigLoader.programmaticBuilder().withString(DefaultDriverOption.PROTOCOL_COMPRESSION, "lz4").build());
    }
    return builder.build();
  }

  static KeyspaceMetadata getKeyspace(CqlSession session) {
    return session.getMetadata().getKeyspace("shop").orElseThrow();
  }

  static void checkSchema(CqlSession session) {
    KeyspaceMetadata shop = getKeyspace(session);
    assertEqual(shop.getTables().size(), 3);
    assertEqual(List.copyOf(shop.getTable("events").orElseThrow().getClusteringColumns().values()), List.of(ClusteringOrder.DESC));
    assertEqual(shop.getTable("users").orElseThrow().getIndex("users_by_name").isPresent(), true);
    assertEqual(session.getMetadata().getTokenMap().isPresent(), true);
  }

  static Row selectUser(CqlSession session, int id) {
    return session.execute(session.prepare("SELECT * FROM users WHERE id = ?").bind(id)).one();
  }

  static void checkUsers(CqlSession session) {
    UdtValue home = getKeyspace(session).getUserDefinedType("address").orElseThrow().newValue("Elm", 7);
    CqlDuration pause = CqlDuration.from("1h30m");
    CqlVector<Float> taste = CqlVector.newInstance(1f, 2f, 3f);
    PreparedStatement insert =
        session.prepare("INSERT INTO users (id, name, home, tags, scores, pause, taste) VALUES (?, ?, ?, ?, ?, ?, ?)");
    session.execute(insert.bind(1, "Ada", home, Set.of("a", "b"), Map.of("go", 3), pause, taste));
    session.execute(insert.bind(1).setToNull("tags"));
    Row row = selectUser(session, 1);
    assertEqual(
        Stream.of("name", "home", "tags", "scores", "pause", "taste").map(row::getObject).toList(),
        List.of("Ada", home, Set.of(), Map.of("go", 3), pause, taste));
    assertEqual(session.execute("SELECT id FROM users WHERE name = :name", Map.of("name", "Ada")).one().getInt(0), 1);

    PreparedStatement insertIfNotExists = session.prepare("INSERT INTO users (id, name) VALUES (2, ?) IF NOT EXISTS");
    assertEqual(session.execute(insertIfNotExists.bind("Bob")).wasApplied(), true);
    assertEqual(session.execute(insertIfNotExists.bind("Eve")).one().getString("name"), "Bob");
  }

  static void checkEvents(CqlSession session) {
    PreparedStatement insertEvent = session.prepare("INSERT INTO events (user, seq, body) VALUES (?, ?, ?)");
    for (int first = 0; first < 6000; first += 500) {
      IntStream.range(first, first + 500)
          .mapToObj(seq -> session.executeAsync(insertEvent.bind(1, seq, "event " + seq)).toCompletableFuture())
          .toList()
          .forEach(future -> future.join());
    }
    assertEqual(
        session.execute("SELECT * FROM events WHERE user = 1").map(row -> row.getInt("seq")).all(),
        IntStream.range(0, 6000).mapToObj(i -> 5999 - i).toList());
    String large = new Random(1).ints(50_000).mapToObj(Integer::toString).collect(Collectors.joining());
    session.execute(BatchStatement.newInstance(
        BatchType.LOGGED, insertEvent.bind(2, 0, large), SimpleStatement.newInstance("INSERT INTO events (user, seq) VALUES (2, ?)", 1)));
    assertEqual(session.execute("SELECT body FROM events WHERE user = 2").map(row -> row.getString(0)).all(), Arrays.asList(null, large));
    session.execute("UPDATE visits SET n = n + 2 WHERE page = 'home'");
    assertEqual(session.execute("SELECT n FROM visits").one().getLong(0), 2L);
  }

  static void checkExpiry(CqlSession session) {
    session.execute("UPDATE users USING TTL 60 SET otp = '4711' WHERE id = 1");
    Row row = session.execute("SELECT EXPIRY(otp) FROM users WHERE id = 1").one();
    int expiresAt = (int) row.getInstant(0).getEpochSecond();
    SimpleStatement selectOtp = SimpleStatement.newInstance("SELECT otp FROM users WHERE id = 1");
    assertEqual(session.execute(selectOtp.setNowInSeconds(expiresAt)).one().getString(0), null);
    assertEqual(selectUser(session, 1).getString("otp"), "4711");
    session.execute("ADVANCE 60s");
    assertEqual(selectUser(session, 1).getString("otp"), null);
  }

  static void checkAlter(CqlSession session, CqlSession otherSession) throws InterruptedException {
    selectUser(otherSession, 1);
    session.execute("ALTER TABLE users ADD age int");
    session.execute("UPDATE users SET age = 36 WHERE id = 1");
    for (CqlSession s : List.of(session, otherSession)) {
      Row row = selectUser(s, 1);
      assertEqual(List.of(row.getInt("age"), row.getString("name")), List.of(36, "Ada"));
    }
    for (int attempt = 0; getKeyspace(otherSession).getTable("users").orElseThrow().getColumn("age").isEmpty(); attempt++) {
      assertEqual(attempt < 400, true);
      Thread.sleep(50);
    }
  }

  static void assertRejected(CqlSession session, String cql, Class<?> expectedError) {
    try {
      session.execute(cql);
    } catch (QueryValidationException e) {
      assertEqual(e.getClass(), expectedError);
      return;
    }
    throw new AssertionError(cql + " succeeded, expected " + expectedError.getSimpleName());
  }

  static void assertEqual(Object actual, Object expected) {
    if (!Objects.equals(actual, expected)) {
      throw new AssertionError(String.format("got %.300s, expected %.300s", actual, expected));
    }
  }
}
