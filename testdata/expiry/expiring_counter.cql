-- A counter with a DEFAULT TTL counts in windows.
CREATE KEYSPACE windows WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE windows;
CREATE TABLE limits (user text PRIMARY KEY, hits counter DEFAULT TTL 60, total counter);
UPDATE limits SET hits = hits + 1, total = total + 1 WHERE user = 'a' RETURNING hits, TTL(hits), total, TTL(total); -- 1 | 60 | 1 | null
ADVANCE 59s;
UPDATE limits SET hits = hits + 2 WHERE user = 'a' RETURNING hits, TTL(hits); -- 3 | 1
UPDATE limits SET total = total + 1 WHERE user = 'a';
ADVANCE 1s;
SELECT hits, total FROM limits; -- null | 2
UPDATE limits SET hits = hits + 1 WHERE user = 'a' RETURNING hits, TTL(hits); -- 1 | 60

-- Garbage collection does not block the next window.
UPDATE limits SET hits = hits + 5 WHERE user = 'b';
ADVANCE 1m;
COMPACT windows.limits;
BEGIN COUNTER BATCH
    UPDATE limits SET hits = hits + 1 WHERE user IN ('a', 'b');
    UPDATE limits SET hits = hits + 1, hits = hits - 5 WHERE user = 'b';
APPLY BATCH;
SELECT user, hits, TTL(hits), total FROM limits; -- a | 1 | 60 | 2, and b | -3 | 60 | null

-- A delete ends the window. A deleted counter with no DEFAULT TTL stays null, as in Cassandra.
ADVANCE 10s;
UPDATE limits SET hits = hits + 1 WHERE user = 'a';
DELETE hits, total FROM limits WHERE user = 'a';
UPDATE limits SET hits = hits + 7, total = total + 7 WHERE user = 'a';
DELETE FROM limits WHERE user = 'b' RETURNING hits; -- -3
UPDATE limits SET hits = hits + 8 WHERE user = 'b';
SELECT user, hits, TTL(hits), total FROM limits; -- a | 7 | 60 | null, and b | 8 | 60 | null

-- USING sets the length of a window that the increment starts. TOUCH changes that of the current one.
UPDATE limits USING TTL 5 SET hits = hits + 1 WHERE user = 'c' RETURNING hits, TTL(hits); -- 1 | 5
UPDATE limits USING TTL 500 SET hits = hits + 1 WHERE user = 'c' RETURNING hits, TTL(hits); -- 2 | 5
TOUCH hits FROM limits USING TTL 1h WHERE user = 'c' RETURNING hits, TTL(hits); -- 2 | 3600
TOUCH hits FROM limits USING MAX TTL 100 ALLOW FILTERING; -- 1
ALTER TABLE limits ALTER hits SET MAX TTL 20;
UPDATE limits SET hits = hits + 1 WHERE user IN ('c', 'd');
SELECT user, hits, TTL(hits) FROM limits WHERE user IN ('c', 'd'); -- c | 3 | 100, and d | 1 | 20

-- A count from before the DEFAULT TTL starts a window at its next increment.
CREATE TABLE views (page int, day int, all_days counter STATIC, n counter, PRIMARY KEY (page, day));
UPDATE views SET n = n + 4, all_days = all_days + 4 WHERE page = 1 AND day IN (1, 2, 3);
ALTER TABLE views ALTER n SET DEFAULT TTL 30;
ALTER TABLE views ALTER all_days SET DEFAULT TTL 90;
UPDATE views SET n = n + 1, all_days = all_days + 1 WHERE page = 1 AND day = 1;
TOUCH n FROM views USING TTL 40 WHERE page = 1 AND day = 2;
SELECT day, n, TTL(n), all_days, TTL(all_days) FROM views; -- 5 | 30, 4 | 40, 4 | null, each with 13 | 90
-- Without the default the current window runs to its end, and the next count is permanent.
ALTER TABLE views ALTER n DROP DEFAULT TTL;
UPDATE views SET n = n + 1 WHERE page = 1 AND day = 1 RETURNING n, TTL(n); -- 6 | 30
ADVANCE 30s;
UPDATE views SET n = n + 1 WHERE page = 1 AND day = 1 RETURNING n, TTL(n); -- 1 | null

UPDATE limits USING TTL 5 SET hits = hits + 1, total = total + 1 WHERE user = 'a'; -- rejected
UPDATE limits USING KEEP TTL SET hits = hits + 1 WHERE user = 'a'; -- rejected
UPDATE limits SET hits = hits + 1 WHERE user = 'a' IF hits < 5; -- rejected
TOUCH FROM limits USING TTL 5 WHERE user = 'a'; -- rejected
TOUCH * FROM limits USING TTL 5 WHERE user = 'a'; -- rejected
ALTER TABLE limits WITH default_time_to_live = 5; -- rejected
