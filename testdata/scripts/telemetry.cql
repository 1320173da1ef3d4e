-- A schema for traces, sensor readings and locks, with the errors that an application would typically make.
CREATE KEYSPACE IF NOT EXISTS telemetry WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1};
CREATE TYPE IF NOT EXISTS telemetry.keyvalue (key text, value_type text, value_long bigint, value_binary blob,);
CREATE TYPE IF NOT EXISTS telemetry.log (ts bigint, fields frozen<list<frozen<telemetry.keyvalue>>>,);
CREATE TABLE IF NOT EXISTS telemetry.traces (
    trace_id blob, span_id bigint, duration bigint, tags list<frozen<keyvalue>>, logs list<frozen<log>>, origin keyvalue,
    PRIMARY KEY (trace_id, span_id)
) WITH compaction = {
        'compaction_window_size': '1', 'compaction_window_unit': 'HOURS',
        'class': 'org.apache.cassandra.db.compaction.TimeWindowCompactionStrategy', 'unchecked_tombstone_compaction': 'true', 'tombstone_threshold': '0.2'
    } AND default_time_to_live = 172800 AND speculative_retry = 'NONE' AND gc_grace_seconds = 10800; -- 3 hours
use telemetry;
CREATE TABLE readings (sensor text, day date, at timestamp, value float, host inet, window duration, embedding vector<float, 3>,
    PRIMARY KEY ((sensor, day), at)) WITH CLUSTERING ORDER BY (at DESC) AND caching = {'keys': 'ALL', 'rows_per_partition': 10}
    AND compaction = {'class': 'UnifiedCompactionStrategy', 'scaling_parameters': 'T4'} AND compression = {'class': 'ZstdCompressor', 'compression_level': 3};
CREATE TABLE executions (shard_id int, type int, id text, range_id bigint static, data blob, timers map<text, frozen<list<int>>>, PRIMARY KEY (shard_id, type, id));
CREATE INDEX ON readings (value) USING 'sai';
CREATE INDEX ON readings (day);

INSERT INTO traces (trace_id, span_id, duration, tags, logs, origin) VALUES (0x00AB, -1, 12,
    [{key: 'http.status', value_long: 200}], [{ts: 1, fields: [{key: 'e', value_binary: 0x}]}], {key: 'web'}) USING TIMESTAMP 1000 AND TTL 0;
UPDATE traces USING TIMESTAMP 2000 AND TTL 0 SET origin.value_long = 7, tags = tags + [{key: 'retry'}] WHERE trace_id = 0x00ab AND span_id = -1;
SELECT * FROM traces;
SELECT WRITETIME(tags), MAXWRITETIME(origin), WRITETIME(origin.key), TTL(origin.key), origin.value_long + duration FROM traces;

INSERT INTO readings (sensor, day, at, value, host, window, embedding) VALUES ('a', '2024-03-01', '2024-03-01T10:01:00Z', 20.5, '10.0.0.1', 1h30m, [1, 0, 0.5]);
INSERT INTO readings (sensor, day, at, value, host, window) VALUES ('a', '2024-03-01', '2024-03-01 10:07:30.250+0000', 21, '2001:db8::1', P1DT2H);
INSERT INTO readings (sensor, day, at, value) VALUES ('a', toDate('2024-03-01' + 0d), '2024-03-01 10:09', -3e0);
INSERT INTO readings (sensor, day, at, value) VALUES ('b', '2024-03-01', '2024-03-01 10:02', 7.25);
SELECT * FROM readings WHERE sensor IN ('a', 'b') AND day = '2024-03-01' AND at >= '2024-03-01 11:00' - 1h;
SELECT floor(at, 5m) AS bucket, avg(value), count(*) FROM readings WHERE sensor = 'a' AND day = '2024-03-01' GROUP BY sensor, day, floor(at, 5m);
SELECT sensor, value FROM readings PER PARTITION LIMIT 1;
SELECT DISTINCT sensor, day, token(sensor, day) FROM readings;
SELECT sensor, at FROM readings WHERE value > 7 AND value <= 20.5;
SELECT sensor, CAST(host AS text), round(value) FROM readings WHERE day = '2024-03-01';
DELETE FROM readings WHERE sensor = 'a' AND day = '2024-03-01' AND at < '2024-03-01 10:05';
SELECT count(*) FROM readings;

INSERT INTO executions (shard_id, range_id) VALUES (1, 5) IF NOT EXISTS;
BEGIN BATCH
    INSERT INTO executions (shard_id, type, id, data) VALUES (1, 1, 'run', 0x01) IF NOT EXISTS;
    UPDATE executions SET timers['t'] = [1, 2] WHERE shard_id = 1 AND type = 2 AND id = 'run';
    UPDATE executions SET range_id = 6 WHERE shard_id = 1 IF range_id = 5;
APPLY BATCH;
BEGIN BATCH
    INSERT INTO executions (shard_id, type, id, data) VALUES (1, 1, 'run', 0x02) IF NOT EXISTS;
    UPDATE executions SET range_id = 7 WHERE shard_id = 1 IF range_id = 5;
APPLY BATCH;
DELETE timers['t'] FROM executions WHERE shard_id = 1 AND type = 2 AND id = 'run' IF timers['t'] IN ([1], [1, 2]);
SELECT * FROM executions WHERE shard_id = 1 AND (type, id) >= (1, 'a');

SELECT * FROM readings WHERE sensor = 'a';
SELECT * FROM readings ORDER BY at;
SELECT * FROM reading;
SELECT valeu FROM readings;
SELECT * FROM readings WHERE sensor = "a";
SELECT * FROM readings WHERE sensor != 'a' ALLOW FILTERING;
SELECT * FROM readings WHERE sensor LIKE 'a%';
SELECT * FROM readings WHERE value IS NOT NULL ALLOW FILTERING;
SELECT dateOf(now()) FROM readings;
UPDATE readings SET at = 1 WHERE sensor = 'a' AND day = '2024-03-01' AND at = 2;
INSERT INTO readings (sensor, day) VALUES ('a', '2024-03-01');
INSERT INTO readings (sensor, day, at, embedding) VALUES ('a', '2024-03-01', 1, [1, 2]);
INSERT INTO readings (sensor, day, at) VALUES ('a', '2024-03-01', 1) USING TTL -1;
INSERT INTO readings (sensor, day, at) VALUES ('a', '2024-03-01', 1) USING TTL 630720001;
CREATE TABLE readings (id int PRIMARY KEY);
CREATE TABLE old (id int PRIMARY KEY) WITH read_repair_chance = 0.1;
CREATE TABLE old (id int PRIMARY KEY) WITH compaction = {'class': 'DateTieredCompactionStrategy'};
CREATE TABLE old (id int PRIMARY KEY, tags list<keyvalue>);
CREATE TABLE old (id int PRIMARY KEY, order int);
DROP TYPE keyvalue;
ALTER TABLE readings DROP value;
ALTER TABLE readings ALTER host TYPE text;
ALTER TABLE executions RENAME type TO kind AND id TO type;
SELECT * FROM executions LIMIT 1;
DROP MATERIALIZED VIEW IF EXISTS by_day;
DROP INDEX readings_day_idx;
DESC TABLES;
DESC readings;
