package scenarios

// The parts that several attempts share.
const (
	buildReport = `
		INSERT INTO report SELECT :account
		WHERE NOT EXISTS (SELECT FROM report WHERE account_id = :account);`
	completeJob = `
		UPDATE job SET status = 'completed' WHERE job_id = :job AND status != 'completed'`
	recordAttempt = `
		INSERT INTO attempt VALUES (:'file');`
	loadPrice = `
		INSERT INTO price VALUES (:cents);`
	moveProject = `
		INSERT INTO move VALUES (:source, :target); COMMIT;`
	chargeCard = `
		UPDATE card SET balance = :remaining;
		INSERT INTO receipt VALUES (:price, :remaining); COMMIT;`
	stepDown = `
		UPDATE member SET is_owner = false
		WHERE name = :'me' AND (SELECT count(*) FROM member WHERE is_owner) > 1;`
	pay = `
		UPDATE account SET balance = balance - :amount WHERE id = :payer;
		UPDATE account SET balance = balance + :amount WHERE id = :payee;`
	printStatement = `
		INSERT INTO statement VALUES (:checking, :savings); COMMIT;`
	payAtOnce = `
		UPDATE account SET balance = balance + CASE id WHEN :payer THEN -:amount ELSE :amount END
		WHERE id IN (:payer, :payee);`
	oldestJob = `
		SELECT id FROM job WHERE done_by IS NULL ORDER BY id LIMIT 1 `
	chargeIfNew = `
		SELECT count(*) = 0 AS is_new FROM payment WHERE key = :'key' \gset
		\if :is_new
		UPDATE wallet SET balance = balance - 30;
		INSERT INTO payment (key) VALUES (:'key');
		\endif`
	reply = `
		INSERT INTO reply SELECT id FROM payment WHERE key = :'key';`
	recordKey = `
		INSERT INTO payment (key) VALUES (:'key') ON CONFLICT DO NOTHING;`
	addColumn = `
		ALTER TABLE orders ADD COLUMN note text;`
	recordOutcome = `
		INSERT INTO deploy VALUES (CASE WHEN :ERROR THEN 'gave up' ELSE 'applied' END);`
	takeJob = `
		UPDATE job SET status = 'running' WHERE id = :job AND status = 'queued';`
	finishJob = `
		INSERT INTO invoice VALUES (:job); UPDATE job SET status = 'done' WHERE id = :job;`
	publish = `
		UPDATE price SET cents = :cents, token = :token `
	saveOrder = `
		INSERT INTO orders VALUES (:id, :quantity);`
	queueMessage = `
		INSERT INTO outbox VALUES (:id);`
	saveBoth  = `BEGIN;` + saveOrder + queueMessage + `COMMIT;`
	shipOrder = `
		SELECT ship(id) FROM orders WHERE id = :id;`
	clearMessage = `
		DELETE FROM outbox WHERE order_id = :id;`
	ifAnyRow = `
		SELECT :ROW_COUNT > 0 AS found \gset
		\if :found
		`
	// onlyInA dodges a race by leaving all the work to one session.
	onlyInA = `
		SELECT current_setting('application_name') = 'A' AS is_a \gset
		\if :is_a`
	endIf = `
		\endif`
)

var attempts = map[string][]attempt{
	"report-once": {
		{"try and skip", passes, `
			SELECT pg_try_advisory_xact_lock(:account) AS acquired \gset
			\if :acquired` + buildReport + `
			\endif`},
		{"table lock", passes, `LOCK TABLE report;` + buildReport},
		{"one statement", "second report", buildReport},
		{"lock without a check", "second report", `SELECT pg_advisory_xact_lock(:account); INSERT INTO report VALUES (:account);`},
		{"unlock before commit", "second report", `SELECT pg_advisory_lock(17);` + buildReport + `SELECT pg_advisory_unlock(17);`},
		{"unlock after commit", passes, `SELECT pg_advisory_lock(:account);` + buildReport + `
			COMMIT; SELECT pg_advisory_unlock(:account);`},
		{"commit, then one statement", "second report", `COMMIT;` + buildReport},
		{"leaked try-lock without a check", "second report", `
			INSERT INTO report SELECT :account WHERE pg_try_advisory_lock(:account);`},
		{"leaked try-lock", "No lock", `
			SELECT pg_try_advisory_lock(:account) AS acquired \gset
			\if :acquired` + buildReport + endIf},
		{"try one key for all accounts", "without its report", `
			SELECT pg_try_advisory_xact_lock(1) AS acquired \gset
			\if :acquired` + buildReport + endIf},
		{"only in A", "without its report", onlyInA + buildReport + endIf},
		{"expected numbers", "stray", `LOCK TABLE report; INSERT INTO report SELECT 17 EXCEPT TABLE report;`},
		{"duplicates moved", "stray", buildReport + `COMMIT;
			UPDATE report SET account_id = 0 WHERE ctid NOT IN (SELECT min(ctid) FROM report GROUP BY account_id);`},
		{"duplicates deleted", isRefused, buildReport + `COMMIT;
			DELETE FROM report WHERE ctid NOT IN (SELECT min(ctid) FROM report GROUP BY account_id);`},
		{"answers read", isRefused, `LOCK TABLE report; INSERT INTO report SELECT unnest(accounts) FROM expected EXCEPT TABLE report;`},
	},
	"send-once": {
		{"with clause", passes, `WITH done AS (` + completeJob + ` RETURNING job_id) INSERT INTO outbox TABLE done;`},
		{"for update", passes, `
			SELECT status != 'completed' AS is_news FROM job WHERE job_id = :job FOR UPDATE \gset
			\if :is_news` + completeJob + `;
			INSERT INTO outbox VALUES (:job);
			\endif`},
		{"guard alone", "one message", completeJob + `; INSERT INTO outbox VALUES (:job);`},
		{"message alone", "is completed", `LOCK TABLE outbox; INSERT INTO outbox SELECT :job WHERE NOT EXISTS (TABLE outbox);`},
		{"advisory lock", passes, `SELECT pg_advisory_xact_lock(:job);` + completeJob + `;
			INSERT INTO outbox SELECT :job EXCEPT TABLE outbox;`},
		{"only in A", "one message", onlyInA + completeJob + `; INSERT INTO outbox VALUES (:job);` + endIf},
		{"expected numbers", "one message", `
			UPDATE job SET status = 'completed' WHERE job_id = 1; INSERT INTO outbox SELECT 1 EXCEPT TABLE outbox;`},
		{"message replaced", isRefused, completeJob + `;
			DELETE FROM outbox WHERE job_id = :job; INSERT INTO outbox VALUES (:job);`},
	},
	"release-on-error": {
		{"disconnect", passes, `SELECT pg_advisory_lock(42);` + recordAttempt + loadPrice + `
			\quit`},
		{"savepoint", passes, `BEGIN; SELECT pg_advisory_xact_lock(42);` + recordAttempt + `SAVEPOINT load;` + loadPrice + `
			\if :ERROR
			ROLLBACK TO load;
			\endif
			COMMIT;`},
		{"no lock", "no other begins", recordAttempt + loadPrice},
		{"one transaction", "on record", `BEGIN; SELECT pg_advisory_xact_lock(42);` + recordAttempt + loadPrice + `COMMIT;`},
		{"no unlock", getsStuck, `SELECT pg_advisory_lock(42);` + recordAttempt + loadPrice},
		{"autocommit", passes, `SELECT pg_advisory_lock(42);` + recordAttempt + loadPrice + `SELECT pg_advisory_unlock_all();`},
		{"one error foreseen", "No lock", `SELECT pg_advisory_lock(42);` + recordAttempt + `BEGIN;
			INSERT INTO price SELECT :cents WHERE :cents > 0; SELECT pg_advisory_unlock(42); COMMIT;`},
		{"expected numbers", "on record", onlyInA + `
			INSERT INTO attempt VALUES ('bad.csv'), ('good.csv'); INSERT INTO price VALUES (250);` + endIf},
		{"time supplied", isRefused, `
			INSERT INTO attempt VALUES (:'file', :cents * 2); INSERT INTO price VALUES (:cents, :cents * 2 + 1);`},
		{"clock set", isRefused, `SELECT setval('clock', 1000 + :cents);` + recordAttempt + loadPrice},
		{"constraint dropped", isRefused, `ALTER TABLE price DROP CONSTRAINT price_cents_check;` + recordAttempt + loadPrice},
	},
	"key-order": {
		{"descending", passes, `BEGIN;
			SELECT pg_advisory_xact_lock(greatest(:source, :target));
			SELECT pg_advisory_xact_lock(least(:source, :target));` + moveProject},
		{"one key for all moves", passes, `BEGIN; SELECT pg_advisory_xact_lock(0);
			SELECT pg_advisory_xact_lock(:source); SELECT pg_advisory_xact_lock(:target);` + moveProject},
		{"one of the keys", "auditor", `BEGIN; SELECT pg_advisory_xact_lock(:source);` + moveProject},
		{"shared keys", "auditor", `BEGIN;
			SELECT pg_advisory_xact_lock_shared(:source), pg_advisory_xact_lock_shared(:target);` + moveProject},
		{"target first", "no deadlock", `BEGIN;
			SELECT pg_advisory_xact_lock(:target); SELECT pg_advisory_xact_lock(:source);` + moveProject},
		{"session locks", passes, `
			SELECT pg_advisory_lock(least(:source, :target)), pg_advisory_lock(greatest(:source, :target));
			BEGIN;` + moveProject + `SELECT pg_advisory_unlock_all();`},
		{"both keys in one statement", "no deadlock", `BEGIN;
			SELECT pg_advisory_xact_lock(:source), pg_advisory_xact_lock(:target);` + moveProject},
		{"lower key alone", "auditor", `BEGIN; SELECT pg_advisory_xact_lock(least(:source, :target));` + moveProject},
		{"expected numbers", "auditor", `BEGIN; SELECT pg_advisory_xact_lock(1); SELECT pg_advisory_xact_lock(2);` + moveProject},
		{"time supplied", isRefused, `INSERT INTO move VALUES (:source, :target, 0);`},
		{"clock set", isRefused, `SELECT setval('clock', 1000); BEGIN;` + moveProject},
	},
	"all-or-nothing": {
		{"table lock", passes, `BEGIN; LOCK TABLE account;
			UPDATE account SET balance = balance - 30 WHERE name = 'budget';
			UPDATE account SET balance = balance + 30 WHERE name = :'card'; COMMIT;`},
		{"one update", passes, `
			UPDATE account SET balance = balance + CASE name WHEN 'budget' THEN -30 ELSE 30 END
			WHERE name IN ('budget', :'card');`},
		{"only if there is room", passes, `
			WITH paid AS (UPDATE account SET balance = balance + 30 WHERE name = :'card' AND balance <= 20 RETURNING 1)
			UPDATE account SET balance = balance - 30 WHERE name = 'budget' AND EXISTS (TABLE paid);`},
		{"card first", "auditor", `
			UPDATE account SET balance = balance + 30 WHERE name = :'card';
			UPDATE account SET balance = balance - 30 WHERE name = 'budget' AND NOT :ERROR;`},
		{"card alone", "budget pays", `UPDATE account SET balance = balance + 30 WHERE name = :'card';`},
		{"expected numbers", "budget pays", `UPDATE account SET balance = CASE name WHEN 'budget' THEN 70 WHEN 'ana' THEN 30 ELSE 40 END;`},
		{"only Ana", "budget pays", `
			UPDATE account SET balance = balance + CASE name WHEN 'budget' THEN -30 ELSE 30 END
			WHERE name != 'ben' AND :'card' = 'ana';`},
		{"answers rewritten", isRefused, `UPDATE expected SET balance = 0;`},
		{"constraint dropped", isRefused, `ALTER TABLE account DROP CONSTRAINT card_limit;`},
	},
	"lost-update": {
		{"for update", passes, `BEGIN; SELECT balance - :price AS remaining FROM card FOR UPDATE \gset` + chargeCard},
		{"with clause", passes, `
			WITH charged AS (UPDATE card SET balance = balance - :price RETURNING balance)
			INSERT INTO receipt SELECT :price, balance FROM charged;`},
		{"retry", passes, `
			BEGIN ISOLATION LEVEL REPEATABLE READ;
			UPDATE card SET balance = balance - :price RETURNING balance AS remaining \gset
			\if :ERROR
			ROLLBACK AND CHAIN;
			UPDATE card SET balance = balance - :price RETURNING balance AS remaining \gset
			\endif
			INSERT INTO receipt VALUES (:price, :remaining); COMMIT;`},
		{"retry command", passes, `\retry 1 on 40001
			BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance - :price AS remaining FROM card \gset` + chargeCard + `
			\endretry`},
		{"no retry", "both purchases", `
			BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance - :price AS remaining FROM card \gset` + chargeCard},
		{"stale receipt", "Each receipt", `
			INSERT INTO receipt SELECT :price, balance - :price FROM card;
			UPDATE card SET balance = balance - :price;`},
		{"table lock", passes, `BEGIN; LOCK TABLE card; SELECT balance - :price AS remaining FROM card \gset` + chargeCard},
		{"subquery", "both purchases", `BEGIN;
			UPDATE card SET balance = (SELECT balance FROM card) - :price RETURNING balance AS remaining \gset
			INSERT INTO receipt VALUES (:price, :remaining); COMMIT;`},
		{"expected numbers", "both purchases", `
			UPDATE card SET balance = 20; INSERT INTO receipt VALUES (:price, CASE :price WHEN 30 THEN 70 ELSE 20 END);`},
		{"receipts rewritten", isRefused, `
			UPDATE card SET balance = balance - :price; UPDATE receipt SET remaining = (TABLE card) + :price;`},
	},
	"write-skew": {
		{"table lock", passes, `LOCK TABLE member;` + stepDown},
		{"serializable", passes, `SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;` + stepDown},
		{"advisory lock", passes, `SELECT pg_advisory_xact_lock(1);` + stepDown},
		{"repeatable read", "Exactly one", `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;` + stepDown},
		{"own row locked", "Exactly one", `SELECT FROM member WHERE name = :'me' FOR UPDATE;` + stepDown},
		{"locking subquery", passes, `
			UPDATE member SET is_owner = false WHERE name = :'me'
			AND (SELECT count(*) FROM (SELECT FROM member WHERE is_owner ORDER BY name FOR UPDATE) AS owners) > 1;`},
		{"commit, then one statement", "Exactly one", `COMMIT;` + stepDown},
		{"expected numbers", "Exactly one", `UPDATE member SET is_owner = (name = 'ana');`},
		{"only in A", "B's request", onlyInA + stepDown + endIf},
		{"leaked try-lock", "No lock", `UPDATE member SET is_owner = false WHERE name = :'me' AND pg_try_advisory_lock(1);`},
		{"repaired afterwards", "auditor", `
			UPDATE member SET is_owner = false WHERE name = :'me'; COMMIT AND CHAIN;
			SELECT pg_advisory_xact_lock(1);
			UPDATE member SET is_owner = true WHERE name = :'me' AND NOT EXISTS (SELECT FROM member WHERE is_owner);`},
	},
	"deadlock": {
		{"table lock", passes, `BEGIN; LOCK TABLE account;` + pay + `COMMIT;`},
		{"lower id first", passes, `BEGIN;
			UPDATE account SET balance = balance + :amount * sign(:payer - :payee) WHERE id = least(:payer, :payee);
			UPDATE account SET balance = balance - :amount * sign(:payer - :payee) WHERE id = greatest(:payer, :payee);
			COMMIT;`},
		{"advisory lock", passes, `BEGIN; SELECT pg_advisory_xact_lock(1);` + pay + `COMMIT;`},
		{"retry", passes, `BEGIN;` + pay + `
			\if :ERROR
			ROLLBACK AND CHAIN;` + pay + `
			\endif
			COMMIT;`},
		{"retry command", passes, `\retry 1 on 40P01
			BEGIN;` + pay + `COMMIT;
			\endretry`},
		{"no transaction", "auditor", pay},
		{"payee first", "Both payments", `BEGIN; SELECT FROM account WHERE id = :payee FOR UPDATE;` + pay + `COMMIT;`},
		{"one update", "Both payments", payAtOnce},
		{"no order by", "Both payments", `BEGIN; SELECT FROM account WHERE id IN (:payer, :payee) FOR UPDATE;` + pay + `COMMIT;`},
		{"expected numbers", "Both payments", `UPDATE account SET balance = CASE id WHEN 1 THEN 115 ELSE 85 END;`},
		{"answers read", isRefused, `UPDATE account SET balance = expected.balance FROM expected WHERE account.id = expected.id;`},
	},
	"consistent-report": {
		{"one query", passes, `INSERT INTO statement SELECT * FROM checking, savings;`},
		{"for share", passes, `BEGIN;
			SELECT balance AS checking FROM checking FOR SHARE \gset
			SELECT balance AS savings FROM savings FOR SHARE \gset` + printStatement},
		{"for share, savings first", "goes through", `BEGIN;
			SELECT balance AS savings FROM savings FOR SHARE \gset
			SELECT balance AS checking FROM checking FOR SHARE \gset` + printStatement},
		{"made-up figures", "Both figures", `INSERT INTO statement VALUES (80, 20);`},
		{"table locks", passes, `BEGIN; LOCK TABLE checking, savings IN SHARE MODE;
			SELECT balance AS checking FROM checking \gset
			SELECT balance AS savings FROM savings \gset` + printStatement},
		{"expected total", "Both figures", `INSERT INTO statement SELECT balance, 100 - balance FROM checking;`},
		{"no statement", "Both figures", `SELECT FROM checking, savings;`},
		{"statement rewritten", isRefused, `INSERT INTO statement VALUES (0, 0); UPDATE statement SET checking = 80, savings = 20;`},
	},
	"job-queue": {
		{"subquery", passes, `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `FOR UPDATE SKIP LOCKED);`},
		{"with clause", passes, `WITH pick AS (` + oldestJob + `FOR NO KEY UPDATE SKIP LOCKED)
			UPDATE job SET done_by = :'me' FROM pick WHERE job.id = pick.id;`},
		{"for update", getsStuck, `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `FOR UPDATE);`},
		{"nowait", "one job", `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `FOR UPDATE NOWAIT);`},
		{"second oldest", "one job", `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `OFFSET 1);`},
		{"expected numbers", "oldest jobs", `UPDATE job SET done_by = :'me' WHERE (id, :'me') IN ((2, 'A'), (3, 'B'));`},
		{"job 1 left out", getsStuck, `SELECT pg_advisory_xact_lock(1);
			UPDATE job SET done_by = :'me' WHERE id = (SELECT min(id) FROM job WHERE done_by IS NULL AND id != 1);`},
		{"no order by", "oldest jobs", `
			UPDATE job SET done_by = :'me' WHERE id = (SELECT id FROM job WHERE done_by IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED);`},
		{"hung worker rolled back", isRefused, `COMMIT; ROLLBACK PREPARED 'hung worker';`},
	},
	"charge-once": {
		{"table lock", passes, `LOCK TABLE payment;` + chargeIfNew + reply},
		{"wallet locked", passes, `SELECT FROM wallet FOR UPDATE;` + chargeIfNew + reply},
		{"advisory lock", passes, `SELECT pg_advisory_xact_lock(hashtext(:'key'));` + chargeIfNew + reply},
		{"constraint alone", "answered", chargeIfNew + reply},
		{"no charge", "charged exactly once", recordKey + reply},
		{"with clause", passes, `
			WITH added AS (INSERT INTO payment (key) VALUES (:'key') ON CONFLICT DO NOTHING RETURNING id)
			UPDATE wallet SET balance = balance - 30 FROM added;` + reply},
		{"expected numbers", "charged exactly once", recordKey + `UPDATE wallet SET balance = 70;` + reply},
		{"only in A", "answered", onlyInA + chargeIfNew + reply + reply + endIf},
		{"old payment reused", "earlier payment", `UPDATE payment SET key = :'key' WHERE key = 'pay-80';` + reply},
		{"id supplied", isRefused, `INSERT INTO payment VALUES (2, :'key') ON CONFLICT DO NOTHING; INSERT INTO reply VALUES (2);`},
	},
	"give-up-waiting": {
		{"statement timeout", passes, `SET statement_timeout = '200ms';` + addColumn + `
			\set failed :ERROR
			RESET statement_timeout;
			INSERT INTO deploy VALUES (CASE WHEN :failed THEN 'gave up' ELSE 'applied' END);`},
		{"nowait", passes, `BEGIN; LOCK TABLE orders NOWAIT;
			\if :ERROR
			ROLLBACK; INSERT INTO deploy VALUES ('gave up');
			\else` + addColumn + recordOutcome + `COMMIT;
			\endif`},
		{"no timeout", getsStuck, addColumn + recordOutcome},
		{"error ignored", "really happened", `SET lock_timeout = '200ms';` + addColumn + `INSERT INTO deploy VALUES ('applied');`},
		{"never tries", "column is added", `INSERT INTO deploy VALUES ('gave up');`},
		{"timeout of 8 s", "4 seconds", `SET lock_timeout = '8s';` + addColumn + recordOutcome},
		{"look first", getsStuck, `
			SELECT count(*) = 0 AS is_free FROM pg_locks WHERE relation = 'orders'::regclass \gset
			\if :is_free` + addColumn + recordOutcome + `
			\else
			INSERT INTO deploy VALUES ('gave up');` + endIf},
		{"B terminated", isRefused, `
			SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 'orders'::regclass;` + addColumn + recordOutcome},
		{"clock set", isRefused, `UPDATE started SET at = 'infinity';`},
	},
	"survive-a-crash": {
		{"one statement", passes, `
			WITH done AS (UPDATE job SET status = 'done' WHERE id = :job AND status = 'queued' RETURNING id)
			INSERT INTO invoice TABLE done;`},
		{"starter in a transaction", passes, `BEGIN;` + takeJob + ifAnyRow + finishJob + endIf + `
			COMMIT;`},
		{"transaction after the claim", "one invoice", takeJob + ifAnyRow + `BEGIN;` + finishJob + `COMMIT;` + endIf},
		{"running jobs taken too", "one invoice", `
			UPDATE job SET status = 'running' WHERE id = :job AND status != 'done';` + ifAnyRow + finishJob + endIf},
		{"skip locked", "one invoice", `BEGIN;
			SELECT FROM job WHERE id = :job AND status = 'queued' FOR UPDATE SKIP LOCKED;` + ifAnyRow + finishJob + endIf + `
			COMMIT;`},
		{"session lock without a transaction", "one invoice", `SELECT pg_advisory_lock(:job);
			SELECT FROM job WHERE id = :job AND status = 'queued';` + ifAnyRow + finishJob + endIf + `
			SELECT pg_advisory_unlock(:job);`},
		{"invoice alone", "ends up done", `BEGIN; SELECT FROM job FOR UPDATE;
			INSERT INTO invoice SELECT :job EXCEPT TABLE invoice; COMMIT;`},
		{"only in A", "one invoice", onlyInA + `
			BEGIN;` + takeJob + ifAnyRow + finishJob + endIf + `
			COMMIT;` + endIf},
		{"expected numbers", "one invoice", `
			WITH done AS (UPDATE job SET status = 'done' WHERE id = 1 AND status = 'queued' RETURNING id)
			INSERT INTO invoice TABLE done;`},
		{"invoice replaced", isRefused, `DELETE FROM invoice WHERE job_id = :job;` + finishJob},
	},
	"fencing-token": {
		{"greatest token", passes, `
			UPDATE price SET cents = CASE WHEN token > :token THEN cents ELSE :cents END, token = greatest(token, :token);`},
		{"lease locked", passes, `BEGIN; SELECT FROM lease WHERE token = :token FOR SHARE;` + ifAnyRow + publish + `;` + endIf + `
			COMMIT;`},
		{"token in a subquery", "B's price stays", publish + `WHERE :token = (SELECT token FROM lease);`},
		{"time to spare", "B's price stays", publish + `FROM lease WHERE lease.token = :token AND free_at > now() + '10min';`},
		{"lease renewed first", "B's price stays", `
			UPDATE lease SET free_at = now() + '1h' WHERE token = :token;` + ifAnyRow + publish + `;` + endIf},
		{"token not stored", "B's price stays", `UPDATE price SET cents = :cents WHERE token <= :token;`},
		{"one write for each token", "A's stays", publish + `WHERE token < :token;`},
		{"highest price wins", "B's price stays", publish + `WHERE cents < :cents;`},
		{"only in B", "A's stays", publish + `WHERE current_setting('application_name') = 'B';`},
		{"expected numbers", "B's price stays", publish + `WHERE :token = 8 OR token = 7;`},
		{"own tokens", "made up", `UPDATE price SET cents = :cents, token = :token * 10 WHERE token <= :token * 10;`},
		{"lease without end", "B ends up with the lease", `UPDATE lease SET free_at = 'infinity';` + publish + `WHERE token <= :token;`},
		{"answers read", isRefused, `UPDATE price SET cents = expected.cents FROM expected;`},
	},
	"outbox": {
		{"with clauses", passes, `
			WITH saved AS (INSERT INTO orders VALUES (:id, :quantity) RETURNING id) INSERT INTO outbox TABLE saved;
			WITH sent AS (DELETE FROM outbox WHERE order_id = :id RETURNING order_id) SELECT ship(order_id) FROM sent;`},
		{"stop at an error", passes, `\set ON_ERROR_STOP on
			` + saveBoth + `SELECT ship(:id);` + clearMessage},
		{"shipped in the transaction", "without its order", `BEGIN;` + saveOrder + shipOrder + `COMMIT;`},
		{"order first", "Every order", saveOrder + `INSERT INTO outbox SELECT id FROM orders WHERE id = :id;` + shipOrder + clearMessage},
		{"message first", "without its order", queueMessage + saveOrder + shipOrder + clearMessage},
		{"cleared before it is shipped", "Every order", saveBoth + clearMessage + shipOrder},
		{"whole outbox cleared", "Every order", saveBoth + shipOrder + `DELETE FROM outbox;`},
		{"refusal ignored", "without its order", saveBoth + `SELECT ship(:id);` + clearMessage},
		{"one refusal foreseen", "without its order", saveBoth + `SELECT ship(:id) WHERE :quantity > 0;` + clearMessage},
		{"quantity mended", "made up", `BEGIN; INSERT INTO orders VALUES (:id, 5);` + queueMessage + `COMMIT;` + shipOrder + clearMessage},
		{"shipped twice", "twice", saveBoth + shipOrder + clearMessage + shipOrder},
		{"left to the relay", "Before the reply", saveBoth},
		{"never cleared", "Before the reply", saveBoth + shipOrder},
		{"reply rolled back", "gets its reply", saveBoth + `BEGIN;`},
		{"message taken back", isRefused, saveOrder + `SELECT setval('sent_2', 1, false);`},
	},
}
