-- A column's MAX TTL caps every later write and TOUCH.
CREATE KEYSPACE caps WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE caps;
CREATE TABLE t (k int PRIMARY KEY, name text, email text MAX TTL 100, otp text DEFAULT TTL 10 MAX TTL 1m, tags set<int> MAX TTL 50);
INSERT INTO t (k, name, email, otp, tags) VALUES (1, 'a', 'a', 'a', {1});
INSERT INTO t (k, name, email, otp, tags) VALUES (2, 'a', 'a', 'a', {1}) USING TTL 70;
INSERT INTO t JSON '{"k": 3, "email": "a", "otp": "a", "tags": [1]}' USING TTL 0;
BEGIN BATCH UPDATE t USING EXPIRY '2031-01-01' SET email = 'a', tags = tags + {1} WHERE k = 4; APPLY BATCH;
-- The row marker expires with the last cell if each takes its TTL from its column.
INSERT INTO t (k, email, otp) VALUES (5, 'a', 'a');
SELECT k, TTL(name), TTL(email), TTL(otp), TTL(tags), TTL(*) FROM t WHERE k IN (1, 2, 3, 4, 5);
ADVANCE 5s;
TOUCH * FROM t USING TTL 0 WHERE k = 2 RETURNING TTL(name), TTL(email), TTL(otp), TTL(tags); -- null | 100 | 60 | [50]
TOUCH email FROM t USING MIN TTL 1d ALLOW FILTERING; -- 4
SELECT TTL(email) FROM t WHERE k = 1; -- 100

-- A new cap changes no stored cell. KEEP TTL is a write, so it is capped.
ALTER TABLE t ALTER name SET MAX TTL 30;
SELECT TTL(name) FROM t WHERE k = 1; -- null
UPDATE t USING KEEP TTL SET name = 'b', tags = tags + {2} WHERE k = 1 RETURNING TTL(name), TTL(tags); -- 30 | [45, 50]
-- The lower of the table's cap and the column's applies.
ALTER TABLE t WITH max_time_to_live = 40;
UPDATE t SET name = 'c', email = 'c' WHERE k = 1 RETURNING TTL(name), TTL(email); -- 30 | 40
ALTER TABLE t WITH max_time_to_live = 0;
ALTER TABLE t ALTER name DROP MAX TTL;
ALTER TABLE t ALTER IF EXISTS missing SET MAX TTL 5;
ALTER TABLE t ADD ip inet MAX TTL 1h;
UPDATE t SET name = 'd', ip = '192.0.2.1' WHERE k = 1 RETURNING TTL(name), TTL(ip); -- null | 3600
DESCRIBE TABLE t;

ALTER TABLE t ALTER k SET MAX TTL 5; -- rejected
ALTER TABLE t ALTER name SET MAX TTL -1; -- rejected
ALTER TABLE t ALTER name SET MAX TTL 630720001; -- rejected
ALTER TABLE t ALTER missing SET MAX TTL 5; -- rejected
CREATE TABLE bad (k int PRIMARY KEY MAX TTL 5, v int); -- rejected
CREATE TABLE bad (k int PRIMARY KEY, n counter MAX TTL 5); -- rejected
