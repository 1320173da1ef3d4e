-- row_expired is true on the record of a row's last live cell, and expiry_log_values = false logs only keys.
CREATE KEYSPACE ends WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE ends;
CREATE TABLE t (p int, c int, s text STATIC, a text, b text, PRIMARY KEY (p, c)) WITH expiry_log = 3600;

-- The cell that expires last is logged last, even if the cells are logged together.
INSERT INTO t (p, c, a) VALUES (1, 1, 'last') USING TTL 20;
UPDATE t USING TTL 10 SET b = 'first' WHERE p = 1 AND c = 1;
ADVANCE 20s;
COMPACT;

-- A permanent row marker keeps its row.
INSERT INTO t (p, c) VALUES (2, 1);
UPDATE t USING TTL 10 SET a = 'kept row' WHERE p = 2 AND c = 1;
ADVANCE 10s;
COMPACT;

-- A row that is written again has still expired.
UPDATE t USING TTL 10 SET a = 'recreated' WHERE p = 3 AND c = 1;
ADVANCE 10s;
UPDATE t SET b = 'new' WHERE p = 3 AND c = 1;

-- The static cells of a partition are a row of their own.
UPDATE t USING TTL 10 SET s = 'static' WHERE p = 3;
ADVANCE 10s;
SELECT seq, primary_key, column_name, value, row_expired FROM system.expiry_log WHERE keyspace_name = 'ends' AND table_name = 't';

-- Without values, the log keeps map keys and field names, but not set elements.
CREATE TYPE address (city text);
CREATE TABLE keys (id int PRIMARY KEY, a address, l list<text>, m map<text, text>, s set<text>, v text)
    WITH expiry_log = 3600 AND expiry_log_values = false;
INSERT INTO keys (id, a, l, m, s, v) VALUES (1, {city: 'secret'}, ['secret'], {'key': 'secret'}, {'secret'}, 'secret') USING TTL 10;
ADVANCE 10s;
SELECT seq, primary_key, column_name, element, value, row_expired FROM system.expiry_log WHERE keyspace_name = 'ends' AND table_name = 'keys';
