// This worker pays 10 into an account, and can overwrite another's deposit.
import pg from "pg";

async function deposit(client, account, amount) {
  await client.query("BEGIN");
  const { rows } = await client.query("SELECT balance FROM account WHERE id = $1", [account]);
  await client.query("UPDATE account SET balance = $1 WHERE id = $2", [rows[0].balance + amount, account]);
  await client.query("COMMIT");
}

const client = new pg.Client({ connectionString: process.env.DATABASE_URL });
await client.connect();
try {
  await deposit(client, 1, 10);
} finally {
  await client.end();
}
