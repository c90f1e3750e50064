-- A database for pg_dump to dump. It needs a superuser.
CREATE ROLE shop_owner;
CREATE ROLE "Shop App";
CREATE ROLE auditor;
CREATE EXTENSION citext;
CREATE EXTENSION pg_buffercache;
CREATE EXTENSION pgstattuple;
CREATE SCHEMA shop AUTHORIZATION shop_owner;
ALTER DEFAULT PRIVILEGES FOR ROLE shop_owner IN SCHEMA shop GRANT SELECT ON TABLES TO auditor;
ALTER DEFAULT PRIVILEGES FOR ROLE postgres GRANT USAGE ON SEQUENCES TO "Shop App";
CREATE TYPE shop.state AS ENUM ('new', 'sent');
CREATE SEQUENCE shop.ticket START 40;
CREATE TABLE parcel (id serial PRIMARY KEY, note text, email citext, state shop.state NOT NULL DEFAULT 'new', raw bytea);
CREATE TABLE shop.event (at date NOT NULL, parcel int REFERENCES parcel) PARTITION BY RANGE (at);
CREATE TABLE shop.event_2020 PARTITION OF shop.event FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
CREATE INDEX ON shop.event (parcel);
CREATE TABLE "Odd ""name""" (first text, second text);
CREATE TABLE lone (word text);
CREATE TABLE nothing (n int);
CREATE FUNCTION shop.log() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO shop.event VALUES ('2020-02-02', NEW.id);
  /*
\i not-a-command.sql
COPY nothing FROM stdin;
  */
  RETURN NEW;
END $$;
CREATE FUNCTION shop.twice(n int) RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT CASE WHEN n > 0 THEN 2 * n END; END;
CREATE TRIGGER log AFTER INSERT ON parcel FOR EACH ROW EXECUTE FUNCTION shop.log();
INSERT INTO parcel (note, email, raw) VALUES
  (E'tab\there\nand a line', 'A@example.com', '\x005c'), ('it''s; -- no comment $$', NULL, ''), ('\.', '', NULL), ('żółć 🐘 ', '\N', NULL);
INSERT INTO "Odd ""name""" VALUES ('', 'after an empty one'), ('  indented', '');
INSERT INTO lone VALUES ('```'), ('```sql lockstep'), (''), ('\.'), ('A> SELECT 1;'), ('-- +goose Down'), ('last');
SELECT nextval('shop.ticket');
SELECT lo_from_bytea(7001, 'large');
CREATE VIEW shop.unsent AS SELECT id FROM parcel WHERE state = 'new';
CREATE MATERIALIZED VIEW shop.total AS SELECT count(*) AS n FROM parcel;
ALTER TABLE parcel ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON parcel TO "Shop App", auditor USING (email = current_user::citext);
CREATE POLICY fresh ON parcel USING (state = 'new');
COMMENT ON POLICY own ON parcel IS 'Only one''s own';
COMMENT ON TABLE parcel IS E'Two lines;\n\\i and no command';
CREATE PUBLICATION everything FOR ALL TABLES WITH (publish = 'insert');
ALTER TABLE parcel OWNER TO shop_owner;
ALTER TABLE lone OWNER TO postgres;
ALTER FUNCTION shop.log OWNER TO shop_owner;
GRANT SELECT, UPDATE (note) ON parcel TO "Shop App" WITH GRANT OPTION;
SET ROLE "Shop App";
GRANT SELECT ON parcel TO auditor;
RESET ROLE;
GRANT SELECT ON pg_buffercache TO auditor, postgres;
GRANT CONNECT ON DATABASE lockstep TO auditor;
REVOKE ALL ON FUNCTION shop.twice FROM PUBLIC;
COMMENT ON DATABASE lockstep IS 'The shop';
ALTER DATABASE lockstep SET work_mem = '7MB';
ALTER ROLE auditor IN DATABASE lockstep SET work_mem = '1MB';
