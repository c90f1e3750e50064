// This program makes pg-boss's tables and a queue, then sends, fetches and completes one job.
import { PgBoss } from "pg-boss";

// Without its timers and its register of hosts, it sends the same statements on every run.
const boss = new PgBoss({
  connectionString: process.env.DATABASE_URL,
  supervise: false,
  schedule: false,
  registerInstance: false,
});
await boss.start();
await boss.createQueue("report");
await boss.send("report", { account: 17 }, { id: "00000000-0000-4000-8000-000000000017" });
const [job] = await boss.fetch("report");
await boss.complete("report", job.id);
await boss.stop();
