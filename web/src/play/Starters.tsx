import type { Move } from "../generated/protocol";
import { Link } from "../ui/Button";

/** Statements for the first two lanes that end in a wait, and the first lane's way on from there. */
interface Starter {
  title: string;
  summary: string;
  sends: [lane: 0 | 1, sql: string][];
  sequel: string;
}

const starters: Starter[] = [
  {
    title: "Wait for a lock",
    summary: "Both sessions ask for one advisory key.",
    sends: [
      [0, "SELECT pg_advisory_lock(42);"],
      [1, "SELECT pg_advisory_lock(42);"],
    ],
    sequel: "SELECT pg_advisory_unlock(42);",
  },
  {
    title: "Fight over a row",
    summary: "Both update a job while it is still new.",
    sends: [
      [0, "CREATE TABLE job AS\nSELECT 'new' AS state;"],
      [0, "BEGIN;"],
      [0, "UPDATE job SET state = 'mine'\nWHERE state = 'new';"],
      [1, "UPDATE job SET state = 'no, mine'\nWHERE state = 'new';"],
    ],
    sequel: "COMMIT;",
  },
  {
    title: "Make a deadlock",
    summary: "Each holds the key that the other wants.",
    sends: [
      [0, "SELECT pg_advisory_lock(1);"],
      [1, "SELECT pg_advisory_lock(2);"],
      [1, "SELECT pg_advisory_lock(1);"],
    ],
    sequel: "SELECT pg_advisory_lock(2);",
  },
];

export const exampleScenario = `# Two workers, one counter

Each reads the counter, then writes it back with one added.

\`\`\`sql lockstep setup
CREATE TABLE counter AS SELECT 0 AS n;
\`\`\`

\`\`\`sql lockstep
A> SELECT n FROM counter \\gset
B> SELECT n FROM counter \\gset
A> UPDATE counter SET n = :n + 1;
B> UPDATE counter SET n = :n + 1;
\`\`\`

Two were added, and the counter says 1.
`;

interface Props {
  sessions: string[];
  onStart(moves: Move[], sequel: string): void;
  onConnect(): void;
}

export function Starters({ sessions, onStart, onConnect }: Props) {
  const start = ({ sends, sequel }: Starter) =>
    onStart(
      sends.map(([lane, sql]) => ({ session: sessions[lane] ?? "", sql })),
      sequel,
    );
  return (
    <div class="starters">
      <p class="prose">
        Each session is a connection to a PostgreSQL of your own. Type any SQL below, or <code>\?</code> for the
        commands. Or start with one of these.
      </p>
      <ul>
        {starters.map((starter) => (
          <li>
            <button type="button" class="minor" onClick={() => start(starter)}>
              <b>{starter.title}</b> {starter.summary}
            </button>
          </li>
        ))}
      </ul>
      <p class="own-client minor">
        psql or a program of yours can be a session too. <Link onClick={onConnect}>Connect one</Link>
      </p>
    </div>
  );
}
