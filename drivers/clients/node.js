// Prints all that node-postgres gets. With the argument "typical", it is an ordinary short session.
import { once } from "node:events";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import copyStreams from "pg-copy-streams";
import Cursor from "pg-cursor";

/** @param {...unknown} values */
const print = (...values) => console.log(JSON.stringify(values));

/** @param {pg.QueryResult} result */
const show = ({ command, rowCount, fields, rows }) =>
  print(
    command,
    rowCount,
    fields.map((field) => [field.name, field.dataTypeID, field.format]),
    rows,
  );

/** @param {Promise<unknown>} work */
const failing = (work) =>
  work.then(
    () => Promise.reject(new Error("a statement that must fail did not")),
    (error) => print("error", error.message, { ...error }),
  );

/** @param {pg.ClientConfig} config */
async function connect(config = {}) {
  const client = new pg.Client({ ssl: false, ...config });
  await client.connect();
  return client;
}

/** @type {Record<string, (client: pg.Client) => Promise<void>>} */
const parts = {
  // node-postgres does not fall back when TLS is declined.
  tls: () => failing(connect({ ssl: true })),

  async values(client) {
    const values = [null, "it's \\ é 🐘 $1", Buffer.from([0, 255]), [1, null], { a: "'" }, new Date(0), 2n ** 62n];
    const sql = "SELECT $1::int a, $2 b, $3::bytea c, $4::int[] d, $5::jsonb e, $6::timestamptz f, $7::int8 g";
    show(await client.query(sql, values));
    show(await client.query({ text: "SELECT $1::int AS n", values: [7], binary: true }));
    show(await client.query(""));
    for (const result of await client.query("SELECT 1 AS a; SELECT 2 AS b")) show(result);
  },

  async named(client) {
    const withdraw = { name: "withdraw", text: "UPDATE accounts SET balance = balance - $1 WHERE id = 1 RETURNING *" };
    show(await client.query({ ...withdraw, values: [10] }));
    await failing(client.query({ ...withdraw, values: [1000] }));
    await failing(client.query({ ...withdraw, values: [] }));
    show(await client.query({ ...withdraw, values: [20] }));
    show(await client.query("EXECUTE withdraw(5)"));
    await failing(client.query({ name: "broken", text: "SELECT $1, missing", values: [1] }));
    show(await client.query("SELECT name FROM pg_prepared_statements"));
  },

  async transactions(client) {
    client.on("notice", (notice) => print("notice", notice.message));
    show(await client.query("COMMIT"));
    await failing(client.query("BEGIN; DELETE FROM accounts; SELECT 1 / 0"));
    await failing(client.query("SELECT $1", [1]));
    show(await client.query("COMMIT"));
    await failing(client.query("DELETE FROM accounts; SELECT 1 / 0"));
    show(await client.query("TABLE accounts"));
  },

  async cursor(client) {
    const whole = client.query(new Cursor("SELECT generate_series(1, $1::int) AS n", [5]));
    for (let page = 0; page < 4; page++) print(await whole.read(2));
    const abandoned = client.query(new Cursor("SELECT * FROM accounts ORDER BY id FOR UPDATE"));
    print(await abandoned.read(1));
    await abandoned.close();
    const broken = client.query(new Cursor("SELECT 6 / (3 - n) AS n FROM generate_series(1, 5) n"));
    print(await broken.read(2));
    await failing(broken.read(2));
  },

  async copy(client) {
    const into = client.query(copyStreams.from("COPY notes FROM STDIN"));
    await pipeline(Readable.from(["1\tsplit in", " two\n2\t\\N\n", `3\t${"x".repeat(100_000)}\n`]), into);
    print(into.rowCount);
    await failing(pipeline(Readable.from(["1\tagain\n"]), client.query(copyStreams.from("COPY notes FROM STDIN"))));
    print(await text(client.query(copyStreams.to("COPY notes TO STDOUT"))));
  },

  async notifications(client) {
    await client.query("LISTEN news");
    const sender = await connect();
    const [[got]] = await Promise.all([once(client, "notification"), sender.query("NOTIFY news, 'hello'")]);
    print(got.channel, got.payload, got.processId === sender.processID);
    await sender.end();
  },

  async terminated(client) {
    const victim = await connect();
    const ended = new Promise((resolve) => victim.on("error", resolve));
    show(await client.query("SELECT pg_terminate_backend($1)", [victim.processID]));
    await failing(ended.then((error) => Promise.reject(error)));
  },
};

async function everything() {
  const client = await connect();
  for (const [name, part] of Object.entries(parts)) {
    console.log("#", name);
    await part(client);
  }
  await client.end();
}

async function typical() {
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, application_name: "worker" });
  const client = await pool.connect();
  await client.query("BEGIN");
  await client.query("SELECT pg_advisory_xact_lock($1)", [42]);
  const { rows } = await client.query({ name: "read", text: "SELECT balance FROM accounts WHERE id = $1" }, [1]);
  const values = [rows[0].balance - 10, "O'Hara"];
  await client.query("UPDATE accounts SET balance = $1, owner = $2 WHERE id = 1 RETURNING *", values);
  await client.query("COMMIT");
  client.release();
  await pool.end();
}

await (process.argv[2] === "typical" ? typical() : everything());
