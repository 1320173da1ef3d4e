-- A column's DEFAULT TTL overrides the table's default, and USING TTL overrides both.
CREATE KEYSPACE column_default WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE column_default;
CREATE TYPE point (x int, y int);
CREATE TABLE t (
    p int, c int, plain int, otp int DEFAULT TTL 30, kept int DEFAULT TTL 0, shared int STATIC DEFAULT TTL 20,
    tags set<int> DEFAULT TTL 10, at point DEFAULT TTL 15, PRIMARY KEY (p, c)
) WITH default_time_to_live = 100;
DESCRIBE TABLE t;

INSERT INTO t (p, c, plain, otp, kept, shared, tags, at) VALUES (1, 1, 1, 1, 1, 1, {1, 2}, {x: 1, y: 2});
SELECT TTL(plain), TTL(otp), TTL(kept), TTL(shared), TTL(tags), TTL(at) FROM t; -- 100 | 30 | null | 20 | [10, 10] | [15, 15]
INSERT INTO t (p, c, plain, otp, kept, tags) VALUES (1, 2, 1, 1, 1, {1}) USING TTL 5;
INSERT INTO t (p, c, plain, otp, kept) VALUES (1, 3, 1, 1, 1) USING TTL 0;
SELECT TTL(plain), TTL(otp), TTL(kept), TTL(*) FROM t WHERE p = 1 AND c > 1; -- 5 | 5 | 5 | 5; null | null | null | null

-- If every written cell has a column default, the row marker expires with the last of those cells.
INSERT INTO t JSON '{"p": 2, "c": 1, "otp": 7}';
SELECT TTL(otp), TTL(*) FROM t WHERE p = 2; -- 30 | 30

-- Each element's TTL starts when it is written, in batches and conditional writes too.
ADVANCE 4s;
BEGIN BATCH
    UPDATE t SET tags = tags + {3}, at.y = 3 WHERE p = 1 AND c = 1 IF plain = 1;
    UPDATE t SET shared = 2 WHERE p = 1;
APPLY BATCH; -- True
SELECT TTL(tags), TTL(at), TTL(shared) FROM t WHERE p = 1 AND c = 1; -- [6, 6, 10] | [11, 15] | 20
ADVANCE 26s;
SELECT c, otp FROM t WHERE p = 2; -- no rows
SELECT plain, otp, kept, shared, tags, at FROM t WHERE p = 1 AND c = 1; -- 1 | null | 1 | null | null | null

-- A new default applies only to later writes.
ALTER TABLE t ALTER plain SET DEFAULT TTL 5;
ALTER TABLE t ALTER kept DROP DEFAULT TTL;
ALTER TABLE t ADD (pin int DEFAULT TTL 7, banner text STATIC DEFAULT TTL 8);
SELECT TTL(plain), TTL(kept) FROM t WHERE p = 1 AND c = 1; -- 70 | null
UPDATE t SET plain = 2, kept = 2, pin = 2, banner = 'b' WHERE p = 1 AND c = 1;
SELECT TTL(plain), TTL(kept), TTL(pin), TTL(banner) FROM t WHERE p = 1 AND c = 1; -- 5 | 100 | 7 | 8

-- A column that is dropped and added again starts with no default.
ALTER TABLE t DROP pin;
ALTER TABLE t ADD pin int;
UPDATE t SET pin = 3 WHERE p = 1 AND c = 1;
SELECT TTL(pin) FROM t WHERE p = 1 AND c = 1; -- 100

CREATE TABLE bad (k int DEFAULT TTL 5 PRIMARY KEY); -- rejected
CREATE TABLE bad (k int, c int DEFAULT TTL 5, PRIMARY KEY (k, c)); -- rejected
CREATE TABLE bad (k int PRIMARY KEY, n counter) WITH default_time_to_live = 5; -- rejected
CREATE TABLE bad (k int PRIMARY KEY, v int DEFAULT TTL -1); -- rejected
CREATE TABLE bad (k int PRIMARY KEY, v int DEFAULT TTL 630720001); -- rejected
CREATE TYPE bad (x int DEFAULT TTL 5); -- rejected
ALTER TABLE t ALTER c SET DEFAULT TTL 5; -- rejected
ALTER TABLE t ALTER nothing SET DEFAULT TTL 5; -- rejected
ALTER TABLE t ALTER plain SET DEFAULT TTL 1.5; -- rejected
