-- In a conditional batch, a row, cell or element tombstone shadows a write to the same data. A range or partition tombstone does not.
CREATE KEYSPACE conditional_deletes WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE conditional_deletes;
CREATE TABLE flat (p int PRIMARY KEY, v int, w int);
INSERT INTO flat (p, v, w) VALUES (1, 3, 3);
BEGIN BATCH DELETE FROM flat WHERE p = 1 IF v >= 3; INSERT INTO flat (p, v) VALUES (1, 7); APPLY BATCH;
SELECT * FROM flat;
BEGIN BATCH DELETE v FROM flat WHERE p = 1 IF EXISTS; UPDATE flat SET v = 8, w = 8 WHERE p = 1; APPLY BATCH;
SELECT * FROM flat;
BEGIN BATCH DELETE FROM flat WHERE p = 1; INSERT INTO flat (p, v) VALUES (1, 9); APPLY BATCH;
SELECT * FROM flat;

CREATE TABLE wide (p int, c int, s int STATIC, v int, m map<int, int>, PRIMARY KEY (p, c));
INSERT INTO wide (p, c, s, v, m) VALUES (1, 1, 1, 1, {1: 1});
BEGIN BATCH DELETE FROM wide WHERE p = 1; UPDATE wide SET s = 2, m[2] = 2 WHERE p = 1 AND c = 1 IF v = 1; APPLY BATCH;
SELECT * FROM wide;
BEGIN BATCH DELETE FROM wide WHERE p = 1 AND c >= 1 AND c <= 1; UPDATE wide SET v = 3 WHERE p = 1 AND c = 1 IF EXISTS; APPLY BATCH;
SELECT * FROM wide;
UPDATE wide SET m = m + {4: 4, 5: 5}, m[4] = null WHERE p = 1 AND c = 1 IF EXISTS;
SELECT * FROM wide;
BEGIN BATCH DELETE m FROM wide WHERE p = 1 AND c = 1 IF EXISTS; UPDATE wide SET m[6] = 6 WHERE p = 1 AND c = 1; APPLY BATCH;
SELECT * FROM wide;
BEGIN BATCH DELETE FROM wide WHERE p = 1 AND c = 1 IF EXISTS; UPDATE wide SET s = 7, v = 7 WHERE p = 1 AND c = 1; APPLY BATCH;
SELECT * FROM wide;
