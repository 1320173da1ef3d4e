-- A duration is accepted wherever a TTL or a retention period is.
CREATE KEYSPACE durations WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE durations;
CREATE TABLE t (k int PRIMARY KEY, v int, otp int DEFAULT TTL 5m MAX TTL 1h)
    WITH default_time_to_live = 1d AND max_time_to_live = 52w AND expiry_log = PT2H AND purge_within_seconds = 1h30m;
DESCRIBE TABLE t;
INSERT INTO t (k, v, otp) VALUES (1, 1, 1);
INSERT INTO t (k, v, otp) VALUES (2, 1, 1) USING TTL 30d;
INSERT INTO t (k, v, otp) VALUES (3, 1, 1) USING TTL 1m30s;
INSERT INTO t (k, v, otp) VALUES (4, 1, 1) USING TTL P1W;
INSERT INTO t (k, v, otp) VALUES (5, 1, 1) USING TTL 2000ms;
INSERT INTO t (k, v, otp) VALUES (6, 1, 1) USING TTL 0s;
SELECT k, TTL(v), TTL(otp) FROM t WHERE k IN (1, 2, 3, 4, 5, 6);

INSERT INTO t (k, v, otp) VALUES (7, 1, 1) USING TTL 1mo; -- rejected
INSERT INTO t (k, v, otp) VALUES (7, 1, 1) USING TTL 1500ms; -- rejected
INSERT INTO t (k, v, otp) VALUES (7, 1, 1) USING TTL -1h; -- rejected
INSERT INTO t (k, v, otp) VALUES (7, 1, 1) USING TTL 7301d; -- rejected
ALTER TABLE t ALTER otp SET DEFAULT TTL 1y; -- rejected
ALTER TABLE t ALTER otp SET MAX TTL 10ms; -- rejected
ALTER TABLE t WITH default_time_to_live = 6mo; -- rejected
ALTER TABLE t WITH max_time_to_live = 50000d; -- rejected
ALTER TABLE t WITH purge_within_seconds = 5s; -- rejected
