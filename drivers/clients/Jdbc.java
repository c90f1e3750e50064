import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.sql.*;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.*;
import java.util.concurrent.FutureTask;
import org.postgresql.PGConnection;

/** Prints all that the JDBC driver gets. With the argument "typical", it is an ordinary short session. */
public class Jdbc {
    interface Work {
        void run() throws Exception;
    }

    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC")); // the driver sends it to the server
        try (Connection conn = connect()) {
            if (List.of(args).contains("typical")) {
                typical(conn);
                return;
            }
            values(conn);
            prepareThreshold(conn);
            batches(conn);
            fetchSize(conn);
            copy(conn);
            cancel(conn);
        }
    }

    static Connection connect() throws SQLException {
        Map<String, String> env = System.getenv();
        String url = "jdbc:postgresql://%s:%s/%s?ApplicationName=worker&prepareThreshold=2&sslmode=%s"
            .formatted(env.get("PGHOST"), env.get("PGPORT"), env.get("PGDATABASE"), env.get("PGSSLMODE"));
        return DriverManager.getConnection(url, env.get("PGUSER"), env.get("PGPASSWORD"));
    }

    static PreparedStatement prepare(Connection conn, String sql, Object... values) throws SQLException {
        PreparedStatement statement = conn.prepareStatement(sql);
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    static void show(ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        while (rows.next()) {
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                String value = Arrays.deepToString(new Object[] {rows.getObject(i)});
                System.out.print(columns.getColumnLabel(i) + " " + columns.getColumnTypeName(i) + " " + value + " ");
            }
            System.out.println();
        }
    }

    static void failing(Work work) {
        try {
            work.run();
        } catch (Exception error) {
            System.out.println("error " + error.getMessage());
            return;
        }
        throw new AssertionError("a statement that must fail did not");
    }

    static void values(Connection conn) throws SQLException {
        System.out.println("# values " + conn.isValid(60) + " " + conn.getTransactionIsolation());
        PreparedStatement statement = prepare(conn, "SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?",
            true, 1L << 62, 0.1, new BigDecimal("12345.678900"), "it's \\ \u00e9 $1", new byte[] {0, -1}, new UUID(1, 2),
            LocalDate.of(2024, 2, 29), OffsetDateTime.parse("2024-02-29T01:02:03+09:00"), new int[] {1, 2});
        // Results come as text at first, and in binary once the statement has a name.
        for (int i = 0; i < 4; i++) {
            show(statement.executeQuery());
        }
        show(conn.getMetaData().getPrimaryKeys(null, "public", "accounts"));
    }

    static void prepareThreshold(Connection conn) throws SQLException {
        System.out.println("# prepareThreshold");
        PreparedStatement statement = prepare(conn, "SELECT * FROM accounts WHERE id = ?", 1);
        for (int i = 0; i < 3; i++) {
            show(statement.executeQuery());
        }
        show(prepare(conn, "SELECT name FROM pg_prepared_statements ORDER BY name").executeQuery());
        // The cached plan now fails, and the driver prepares it again.
        prepare(conn, "ALTER TABLE accounts ADD COLUMN note text").execute();
        show(statement.executeQuery());
    }

    static void batches(Connection conn) throws SQLException {
        System.out.println("# batches");
        PreparedStatement insert = conn.prepareStatement("INSERT INTO notes VALUES (?)", new String[] {"id"});
        for (int id = 0; id < 300; id++) {
            insert.setInt(1, id);
            insert.addBatch();
        }
        System.out.println(Arrays.toString(insert.executeBatch()));
        show(insert.getGeneratedKeys());
        for (int id : new int[] {300, 0, 301}) {
            insert.setInt(1, id);
            insert.addBatch();
        }
        failing(insert::executeBatch);
        System.out.println(prepare(conn, "DELETE FROM notes").executeUpdate());
    }

    static void fetchSize(Connection conn) throws SQLException {
        System.out.println("# fetchSize");
        conn.setAutoCommit(false);
        PreparedStatement numbers = prepare(conn, "SELECT 60 / (8 - n) FROM generate_series(1, ?) n", 7);
        numbers.setFetchSize(2);
        ResultSet open = numbers.executeQuery();
        show(prepare(conn, "SELECT count(*) FROM pg_cursors WHERE name <> ''").executeQuery());
        show(open);
        Savepoint before = conn.setSavepoint();
        numbers.setInt(1, 9);
        failing(() -> show(numbers.executeQuery()));
        conn.rollback(before);
        conn.setAutoCommit(true);
    }

    static void copy(Connection conn) throws Exception {
        System.out.println("# copy");
        var copies = conn.unwrap(PGConnection.class).getCopyAPI();
        System.out.println(copies.copyIn("COPY notes FROM STDIN", new StringReader("1\tone\n2\t\\N\n")));
        failing(() -> copies.copyIn("COPY notes FROM STDIN", new StringReader("1\tagain\n")));
        StringWriter out = new StringWriter();
        System.out.println(copies.copyOut("COPY notes TO STDOUT (FORMAT csv, HEADER)", out) + " " + out);
    }

    static void cancel(Connection conn) throws SQLException {
        System.out.println("# cancel");
        try (Connection holder = connect()) {
            prepare(holder, "SELECT pg_advisory_lock(1)").execute();
            PreparedStatement lock = prepare(conn, "SELECT pg_advisory_lock(?)", 1);
            FutureTask<Boolean> waiting = new FutureTask<>(lock::execute);
            new Thread(waiting).start();
            PreparedStatement waiters = prepare(holder, "SELECT 1 FROM pg_locks WHERE NOT granted");
            while (!waiters.executeQuery().next()) {}
            lock.cancel();
            failing(waiting::get);
            show(prepare(holder, "SELECT pg_advisory_unlock(1)").executeQuery());
        }
    }

    static void typical(Connection conn) throws SQLException {
        conn.isValid(60);
        conn.getTransactionIsolation();
        conn.setAutoCommit(false);
        prepare(conn, "SELECT pg_advisory_xact_lock(?)", 42).execute();
        ResultSet row = prepare(conn, "SELECT balance FROM accounts WHERE id = ?", 1).executeQuery();
        row.next();
        String update = "UPDATE accounts SET balance = ?, owner = ? WHERE id = 1 RETURNING *";
        prepare(conn, update, row.getInt(1) - 10, "O'Hara").execute();
        conn.commit();
    }
}
