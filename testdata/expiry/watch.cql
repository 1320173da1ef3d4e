-- WATCH prints a table's expiry log. LIMIT stops it, and AFTER resumes from a seq.
-- test: memory only
CREATE KEYSPACE watch WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE watch.codes (id int PRIMARY KEY, code text) WITH expiry_log = 3600;

UPDATE watch.codes USING TTL 10 AND TIMESTAMP 1893456000000000 SET code = '4821' WHERE id = 1;
UPDATE watch.codes USING TTL 20 AND TIMESTAMP 1893456000000000 SET code = '9377' WHERE id = 2;
ADVANCE 10s;
WATCH watch.codes LIMIT 1;
ADVANCE 10s;
USE watch;
WATCH codes AFTER 1 LIMIT 1;

-- rejected: a missing table name, an unknown table, and LIMIT 0
WATCH;
WATCH nowhere;
WATCH codes LIMIT 0;
