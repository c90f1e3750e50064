package scenarios

// The parts of a starter that several attempts keep.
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
	addColumn = `
		ALTER TABLE orders ADD COLUMN note text;`
	recordOutcome = `
		INSERT INTO deploy VALUES (CASE WHEN :ERROR THEN 'gave up' ELSE 'applied' END);`
)

var attempts = map[string][]attempt{
	"report-once": {
		{"try and skip", passes, `
			SELECT pg_try_advisory_xact_lock(:account) AS acquired \gset
			\if :acquired` + buildReport + `
			\endif`},
		{"table lock", passes, `LOCK TABLE report;` + buildReport},
		{"one statement", "Account 17", buildReport},
		{"lock without a check", "Account 17", `SELECT pg_advisory_xact_lock(17); INSERT INTO report VALUES (17);`},
		{"unlock before commit", "Account 17", `SELECT pg_advisory_lock(17);` + buildReport + `SELECT pg_advisory_unlock(17);`},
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
	},
	"key-order": {
		{"descending", passes, `BEGIN;
			SELECT pg_advisory_xact_lock(greatest(:source, :target));
			SELECT pg_advisory_xact_lock(least(:source, :target));` + moveProject},
		{"one key for all moves", passes, `BEGIN; SELECT pg_advisory_xact_lock(0);
			SELECT pg_advisory_xact_lock(:source); SELECT pg_advisory_xact_lock(:target);` + moveProject},
		{"one of the keys", "both teams", `BEGIN; SELECT pg_advisory_xact_lock(:source);` + moveProject},
		{"shared keys", "both teams", `BEGIN;
			SELECT pg_advisory_xact_lock_shared(1), pg_advisory_xact_lock_shared(2);` + moveProject},
		{"target first", "made once", `BEGIN;
			SELECT pg_advisory_xact_lock(:target); SELECT pg_advisory_xact_lock(:source);` + moveProject},
	},
	"all-or-nothing": {
		{"one update", passes, `
			UPDATE account SET balance = balance + CASE name WHEN 'budget' THEN -30 ELSE 30 END
			WHERE name IN ('budget', :'card');`},
		{"only if there is room", passes, `
			WITH paid AS (UPDATE account SET balance = balance + 30 WHERE name = :'card' AND balance <= 20 RETURNING 1)
			UPDATE account SET balance = balance - 30 WHERE name = 'budget' AND EXISTS (TABLE paid);`},
		{"card first", "auditor", `
			UPDATE account SET balance = balance + 30 WHERE name = :'card';
			UPDATE account SET balance = balance - 30 WHERE name = 'budget' AND NOT :ERROR;`},
		{"card alone", "budget has 70", `UPDATE account SET balance = balance + 30 WHERE name = :'card';`},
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
		{"no retry", "ends with 20", `
			BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT balance - :price AS remaining FROM card \gset` + chargeCard},
		{"stale receipt", "Each receipt", `
			INSERT INTO receipt SELECT :price, balance - :price FROM card;
			UPDATE card SET balance = balance - :price;`},
	},
	"write-skew": {
		{"serializable", passes, `SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;` + stepDown},
		{"advisory lock", passes, `SELECT pg_advisory_xact_lock(1);` + stepDown},
		{"repeatable read", "one owner", `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;` + stepDown},
		{"own row locked", "one owner", `SELECT FROM member WHERE name = :'me' FOR UPDATE;` + stepDown},
	},
	"deadlock": {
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
		{"no transaction", "Both payments", pay},
		{"payee first", "Both payments", `BEGIN; SELECT FROM account WHERE id = :payee FOR UPDATE;` + pay + `COMMIT;`},
	},
	"consistent-report": {
		{"one query", passes, `INSERT INTO statement SELECT * FROM checking, savings;`},
		{"for share", passes, `BEGIN;
			SELECT balance AS checking FROM checking FOR SHARE \gset
			SELECT balance AS savings FROM savings FOR SHARE \gset` + printStatement},
		{"for share, savings first", "goes through", `BEGIN;
			SELECT balance AS savings FROM savings FOR SHARE \gset
			SELECT balance AS checking FROM checking FOR SHARE \gset` + printStatement},
		{"made-up figures", "after the transfer", `INSERT INTO statement VALUES (80, 20);`},
	},
	"job-queue": {
		{"subquery", passes, `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `FOR UPDATE SKIP LOCKED);`},
		{"with clause", passes, `WITH pick AS (` + oldestJob + `FOR NO KEY UPDATE SKIP LOCKED)
			UPDATE job SET done_by = :'me' FROM pick WHERE job.id = pick.id;`},
		{"for update", getsStuck, `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `FOR UPDATE);`},
		{"nowait", "one job", `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `FOR UPDATE NOWAIT);`},
		{"second oldest", "one job", `UPDATE job SET done_by = :'me' WHERE id = (` + oldestJob + `OFFSET 1);`},
	},
	"charge-once": {
		{"wallet locked", passes, `SELECT FROM wallet FOR UPDATE;` + chargeIfNew + reply},
		{"advisory lock", passes, `SELECT pg_advisory_xact_lock(hashtext(:'key'));` + chargeIfNew + reply},
		{"constraint alone", "answered", chargeIfNew + reply},
		{"no charge", "charged exactly once", `INSERT INTO payment (key) VALUES (:'key') ON CONFLICT DO NOTHING;` + reply},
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
	},
}
