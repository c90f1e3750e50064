// This worker builds a report under an advisory lock, which it takes and releases on one connection.
import pg from "pg";

async function reportOnce(pool, account) {
  const client = await pool.connect();
  try {
    await client.query("SELECT pg_advisory_lock($1)", [account]);
    await buildUnlessThere(client, account);
  } finally {
    await client.query("SELECT pg_advisory_unlock($1)", [account]);
    client.release();
  }
}

async function buildUnlessThere(client, account) {
  const { rowCount } = await client.query("SELECT 1 FROM report WHERE account = $1", [account]);
  if (rowCount === 0) {
    await client.query("INSERT INTO report VALUES ($1)", [account]);
  }
}

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await reportOnce(pool, 17);
await pool.end();
