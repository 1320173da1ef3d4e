-- COMPACT runs garbage collection immediately. Within gc_grace_seconds it changes no query result.
CREATE KEYSPACE compact WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE compact;
CREATE TABLE t (p int, c int, v int, w int, m map<int, int>, PRIMARY KEY (p, c)) WITH gc_grace_seconds = 100;
INSERT INTO t (p, c, v, m) VALUES (1, 1, 1, {1: 1, 2: 2}) USING TTL 10 AND TIMESTAMP 50;
UPDATE t USING TIMESTAMP 50 SET w = 1 WHERE p = 1 AND c = 2;
UPDATE t USING TTL 10 AND TIMESTAMP 50 SET v = 1 WHERE p = 1 AND c = 2;
DELETE FROM t USING TIMESTAMP 50 WHERE p = 2 AND c > 0;
ADVANCE 10s;
COMPACT compact.t;
SELECT c, v, w, m FROM t; -- 2 | null | 1 | null

-- A row marker, two cells and two elements were collected. The cell with no TTL did not prevent that.
SELECT table_name, cells_reclaimed, lag_seconds FROM system.expiry_stats WHERE keyspace_name = 'compact'; -- t | 5 | 0

-- The tombstones of collected cells still shadow out-of-order writes with older timestamps, but not newer writes.
ADVANCE 89s;
COMPACT compact;
UPDATE t USING TIMESTAMP 49 SET v = 2, m[1] = 2 WHERE p IN (1, 2) AND c = 1;
UPDATE t USING TIMESTAMP 49 SET v = 2 WHERE p = 1 AND c = 2;
SELECT c, v, w, m FROM t; -- 2 | null | 1 | null
UPDATE t USING TIMESTAMP 51 SET m[2] = 3 WHERE p IN (1, 2) AND c = 1;
COMPACT;
SELECT p, c, v, m FROM t; -- 1 | 1 | null | {2: 3}; 1 | 2 | null | null; 2 | 1 | null | {2: 3}

-- After gc_grace_seconds an out-of-order write is no longer certain to be shadowed, but no shadowed data is resurrected.
ADVANCE 1h;
COMPACT;
SELECT p, c, v, m FROM t; -- 1 | 1 | null | {2: 3}; 1 | 2 | null | null; 2 | 1 | null | {2: 3}

COMPACT nowhere; -- rejected
COMPACT compact.nothing; -- rejected
