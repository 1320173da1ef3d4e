/*
 * The schema and seed data of a video site, written as applications write them:
 * mixed case, comments, trailing commas, and options pasted from DESCRIBE.
 */
DROP KEYSPACE IF EXISTS video_site;
create keyspace if not exists video_site
  with REPLICATION = { 'class' : 'org.apache.cassandra.locator.SimpleStrategy', 'replication_factor' : '1' }
  and DURABLE_WRITES = true ;
USE "video_site";

// Types
CREATE TYPE IF NOT EXISTS video_site.rendition (
	height int,
	width  int,
	codec  text,   -- h264; av1
	bit_rates set<text>,
);
CREATE TYPE phone (country_code int, number text);
CREATE TYPE address (street text, city text, zip text, phones map<text, frozen<phone>>);

CREATE TABLE IF NOT EXISTS users (
    "userId"    uuid,
    firstName   VARCHAR,
    email       list<varchar>,
    password    varchar,
    role        text,
    addresses   MAP<TEXT, FROZEN<address>>,
    location    frozen<tuple<double, double>>,
    created_date timestamp,
    PRIMARY KEY (("userId")),
) WITH bloom_filter_fp_chance = 0.01
    AND caching = {'keys': 'ALL', 'rows_per_partition': 'NONE'}
    AND comment = 'It''s everyone; really'
    AND compaction = {'class': 'org.apache.cassandra.db.compaction.LeveledCompactionStrategy', 'sstable_size_in_mb': 160}
    AND compression = {'chunk_length_in_kb': '64', 'class': 'org.apache.cassandra.io.compress.LZ4Compressor'}
    AND crc_check_chance = 1.0
    AND default_time_to_live = 0
    AND gc_grace_seconds = 864000
    AND speculative_retry = '99PERCENTILE';

CREATE TABLE videos (
   videoid uuid PRIMARY KEY, userid uuid, name varchar, description text,
   preview_thumbnails map<text,text>, tags set<varchar>, metadata set <frozen<rendition>>, added_date timestamp
);
CREATE INDEX tags_idx ON videos(tags);
CREATE INDEX IF NOT EXISTS ON videos (KEYS(preview_thumbnails));
CREATE CUSTOM INDEX IF NOT EXISTS videos_name ON videos (name) USING 'StorageAttachedIndex'
  WITH OPTIONS = {'case_sensitive': 'false', 'normalize': 'true'};

CREATE TABLE video_event (
   videoid uuid, userid uuid, event varchar, event_timestamp timeuuid, video_timestamp bigint, title text static,
   PRIMARY KEY ((videoid,userid),event_timestamp,event)
) WITH CLUSTERING ORDER BY (event_timestamp DESC,event ASC)
  AND compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'DAYS', 'compaction_window_size': 1}
  AND default_time_to_live = 2592000;

CREATE COLUMNFAMILY video_rating (videoid uuid, rating_counter counter, rating_total counter, PRIMARY KEY (videoid));
CREATE TABLE schema_migrations (version bigint PRIMARY KEY, dirty boolean, key text, value blob, type text, date date, time time);

INSERT INTO users ("userId", firstname, email, password, created_date, addresses, location)
VALUES (d0f60aa8-54a9-4840-b70c-fe562b68842b,'Zoë', ['zoe@example.org','z@example.org'], $$p'a;ss$$, '2011-06-01 08:00:00',
  { 'home': { street: '1 Elm St', city: 'Leeds', phones: { 'cell': { country_code: 44, number: '555' } } } }, (53.8, -1.55));
INSERT INTO users JSON '{"\"userId\"": "522b1fe2-2e36-4cef-a667-cd4237d08b89", "firstName": "李",
  "addresses": {"work": {"city": "Xi''an"}}, "created_date": "2013-05-02T12:30:29+0800"}';

BEGIN BATCH
  INSERT INTO videos (videoid, name, userid, description, preview_thumbnails, tags, added_date, metadata)
  VALUES (99051fe9-6a9c-46c2-b949-38ef78858dd0,'My funny cat',d0f60aa8-54a9-4840-b70c-fe562b68842b,
    'Plays -- the piano /* well */', {'10':'http://example.org/cat.jpg'},{'cats','piano','lol'},'2012-06-01 08:00:00+0000',
    {{height: 480, width: 640, codec: 'MP4', bit_rates: {'1000kbs', '400kbs'}}})
  INSERT INTO videos (videoid, name, tags, added_date) VALUES (b3a76c6b-7c7f-4af6-964f-803a9283c401,'Dog',{'dogs','lol'},1346659200000)
APPLY BATCH;

UPDATE video_rating SET rating_counter = rating_counter + 1, rating_total = rating_total+3 WHERE videoid = 99051fe9-6a9c-46c2-b949-38ef78858dd0;
BEGIN COUNTER BATCH
  UPDATE video_rating SET rating_counter = rating_counter + 1, rating_total = rating_total + 5 WHERE videoid = 99051fe9-6a9c-46c2-b949-38ef78858dd0;
  UPDATE video_rating SET rating_total = rating_total -1 WHERE videoid = 99051fe9-6a9c-46c2-b949-38ef78858dd0;
APPLY BATCH;
BEGIN UNLOGGED BATCH APPLY BATCH;

INSERT INTO video_event (videoid, userid, event, event_timestamp, video_timestamp, title)
VALUES (99051fe9-6a9c-46c2-b949-38ef78858dd0,d0f60aa8-54a9-4840-b70c-fe562b68842b,'start',2dd0a7e0-fc3e-11e2-b778-0800200c9a66,0,'Cat');
INSERT INTO video_event (videoid, userid, event, event_timestamp, video_timestamp)
VALUES (99051fe9-6a9c-46c2-b949-38ef78858dd0,d0f60aa8-54a9-4840-b70c-fe562b68842b,'stop',4dd0a7e0-fc3e-11e2-b778-0800200c9a66,30000) USING TTL 0;

INSERT INTO schema_migrations (version, dirty, key, value, type, date, time) VALUES (1, FALSE, 'k', textAsBlob('v'), 't', '2020-02-29', '08:12:54') IF NOT EXISTS;
INSERT INTO schema_migrations (version, dirty) VALUES (1, true) IF NOT EXISTS;
ALTER TABLE users ADD (last_login timestamp, prefs map<text, boolean>);
ALTER TABLE users ADD IF NOT EXISTS prefs map<text, boolean>;
ALTER TABLE users DROP role;
ALTER TYPE address ADD country text;
ALTER TYPE address RENAME zip TO postcode;
ALTER TABLE video_event RENAME event TO kind;
ALTER TABLE videos WITH gc_grace_seconds = 3600 AND compression = {'enabled': false};
UPDATE users SET prefs['dark'] = true, email = email - ['z@example.org'] WHERE "userId" = d0f60aa8-54a9-4840-b70c-fe562b68842b IF EXISTS;

SELECT * FROM users;
SELECT JSON firstname, addresses, location, created_date FROM users;
SELECT addresses['home'].phones['cell'].number AS cell, toJson(email) AS mail FROM users;
SELECT name, metadata FROM videos WHERE tags CONTAINS 'lol';
SELECT name FROM videos WHERE preview_thumbnails CONTAINS KEY '10';
SELECT name FROM videos WHERE name = 'MY FUNNY CAT';
SELECT name FROM videos WHERE added_date >= '2012-09-01' ALLOW FILTERING;
SELECT rating_total / rating_counter AS whole, CAST(rating_total AS double) / rating_counter AS mean FROM video_rating;
SELECT title, kind, toTimestamp(event_timestamp), toDate(event_timestamp) FROM video_event
 WHERE videoid = 99051fe9-6a9c-46c2-b949-38ef78858dd0 AND userid = d0f60aa8-54a9-4840-b70c-fe562b68842b
   AND event_timestamp > maxTimeuuid('2013-01-01 00:05+0000') AND event_timestamp < minTimeuuid('2014-02-02 10:00+0000')
 ORDER BY event_timestamp ASC LIMIT 5;
SELECT videoid, userid, COUNT(1), MAX(video_timestamp) FROM video_event GROUP BY videoid, userid;
SELECT key, blobAsText(value), type, date, time FROM schema_migrations WHERE version IN (1, 2);
SELECT table_name, default_time_to_live FROM system_schema.tables WHERE keyspace_name='video_site';
SELECT index_name, kind, options FROM system_schema.indexes WHERE keyspace_name='video_site';
DESCRIBE KEYSPACE video_site;
TRUNCATE TABLE videos;
SELECT count(*) FROM videos WHERE tags CONTAINS 'lol';
