-- TOUCH ... IF, USING MAX TTL and MIN TTL, and a USING EXPIRY that reads the row.
CREATE KEYSPACE renew WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE renew;
CREATE TABLE leases (name text PRIMARY KEY, holder text);
INSERT INTO leases (name, holder) VALUES ('job', 'a') USING TTL 30 AND TIMESTAMP 7;
ADVANCE 20s;
TOUCH FROM leases USING TTL 30 WHERE name = 'job' IF holder = 'b'; -- False | a
TOUCH FROM leases USING TTL 30 WHERE name = 'job' IF holder = 'b' RETURNING holder; -- no rows
TOUCH FROM leases USING TTL 30 WHERE name = 'job' IF holder = 'a'; -- True
TOUCH FROM leases USING TTL 40 WHERE name = 'job' IF EXISTS RETURNING TTL(*), WRITETIME(holder); -- 40 | 7
BEGIN BATCH TOUCH FROM leases USING TTL 90 WHERE name = 'job' IF holder = 'b'; APPLY BATCH; -- False | job | a
ADVANCE 40s;
TOUCH FROM leases USING TTL 30 WHERE name = 'job' IF holder = 'a'; -- False
TOUCH FROM leases USING TTL 30 WHERE name = 'job' IF holder = null; -- False: no live cell

-- A permanent cell counts as infinite.
CREATE TABLE t (k int PRIMARY KEY, short int, long int, permanent int);
UPDATE t USING TTL 10 SET short = 1 WHERE k = 1;
UPDATE t USING TTL 1000 SET long = 1 WHERE k = 1;
UPDATE t SET permanent = 1 WHERE k = 1;
TOUCH * FROM t USING MIN TTL 20 WHERE k = 1 RETURNING TTL(short), TTL(long), TTL(permanent); -- 20 | 1000 | null
TOUCH FROM t USING MAX TTL 10m WHERE k = 1 RETURNING TTL(short), TTL(long), TTL(permanent); -- 20 | 600 | null
TOUCH * FROM t USING MAX TTL 100 WHERE k = 1 RETURNING TTL(short), TTL(long), TTL(permanent); -- 20 | 100 | 100
-- For one row it applies to a live cell that is already within the bound. [touched] counts only changes.
TOUCH * FROM t USING MIN TTL 5 WHERE k = 1; -- True
TOUCH * FROM t USING MIN TTL 5 ALLOW FILTERING; -- 0
TOUCH * FROM t USING MAX TTL 50 ALLOW FILTERING; -- 1
SELECT TTL(short), TTL(long), TTL(permanent) FROM t; -- 20 | 50 | 50
TOUCH * FROM t USING MIN TTL 0 WHERE k = 1; -- rejected
TOUCH * FROM t USING MAX TTL 0 WHERE k = 1; -- rejected
TOUCH * FROM t USING MIN TTL 5 AND MAX TTL 9 WHERE k = 1; -- rejected
UPDATE t USING MAX TTL 5 SET long = 2 WHERE k = 1; -- rejected
INSERT INTO t (k) VALUES (2) USING MIN TTL 5; -- rejected
BEGIN BATCH USING MAX TTL 5 UPDATE t SET long = 2 WHERE k = 1; APPLY BATCH; -- rejected

CREATE TABLE users (org int, id int, contract timestamp STATIC, plan text STATIC, created_at timestamp, day date, email text, PRIMARY KEY (org, id));
INSERT INTO users (org, id, contract, plan, created_at, email) VALUES (1, 1, '2031-01-01', 'pro', '2029-12-20', 'new');
INSERT INTO users (org, id, created_at, email) VALUES (1, 2, '2029-06-01', 'old');
INSERT INTO users (org, id, day, email) VALUES (1, 3, '2030-03-01', 'undated');
TOUCH email FROM users USING EXPIRY created_at + 30d ALLOW FILTERING; -- 2
TOUCH email FROM users USING EXPIRY created_at + 30d ALLOW FILTERING; -- 0
SELECT id, email, EXPIRY(email) FROM users; -- 2030-01-19, expired, permanent
TOUCH email FROM users USING EXPIRY created_at + 30d WHERE org = 1 AND id = 3; -- False
TOUCH email FROM users USING EXPIRY to_timestamp(day) WHERE org = 1 AND id = 3 RETURNING EXPIRY(email); -- 2030-03-01
TOUCH email FROM users USING EXPIRY EXPIRY(email) + 1d WHERE org = 1; -- 2
TOUCH plan FROM users USING EXPIRY contract + 1mo ALLOW FILTERING; -- 1
SELECT id, EXPIRY(email), EXPIRY(plan) FROM users;
TOUCH email FROM users USING EXPIRY created_at + 30y WHERE org = 1; -- rejected
TOUCH email FROM users USING EXPIRY day ALLOW FILTERING; -- rejected
TOUCH email FROM users USING EXPIRY max(created_at) ALLOW FILTERING; -- rejected
TOUCH email FROM users USING EXPIRY missing + 1d ALLOW FILTERING; -- rejected
TOUCH plan FROM users USING EXPIRY created_at + 1d ALLOW FILTERING; -- rejected
UPDATE users USING EXPIRY created_at + 1d SET email = 'x' WHERE org = 1 AND id = 1; -- rejected
