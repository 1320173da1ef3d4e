-- SHOW TTL ON prints each cell's remaining TTL, and the reason that each row is live.
CREATE KEYSPACE show_ttl WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE show_ttl;
CREATE TABLE users (id int PRIMARY KEY, name text, otp text);
SHOW TTL ON

INSERT INTO users (id, name) VALUES (1, 'Ada') USING TTL 90000;
UPDATE users USING TTL 300 SET otp = '4821' WHERE id = 1;
INSERT INTO users (id) VALUES (2);
UPDATE users USING TTL 10 SET name = 'Grace' WHERE id = 2;
SELECT * FROM users;

-- Every cell of row 2 has expired, but its INSERT wrote a row marker with no TTL.
ADVANCE 10s;
SELECT * FROM users;

-- A row may also be live because of a column that was not selected.
ADVANCE 5m;
SELECT id, otp AS code, WRITETIME(otp) FROM users WHERE id = 1;

-- Each element of a collection has its own TTL, and static columns keep a partition live.
CREATE TABLE teams (team text, member int, motto text STATIC, roles set<text>, PRIMARY KEY (team, member));
UPDATE teams USING TTL 600 SET motto = 'onward' WHERE team = 'red';
UPDATE teams USING TTL 60 SET roles = {'admin', 'coach'} WHERE team = 'red' AND member = 1;
SELECT * FROM teams;
UPDATE teams USING TTL 120 SET roles = roles + {'scout'} WHERE team = 'red' AND member = 1;
SELECT * FROM teams;
ADVANCE 2m;
SELECT * FROM teams;

-- Aggregates and JSON print as usual, and so do errors.
SELECT COUNT(*) FROM users;
SELECT JSON name FROM users WHERE id = 1;
SELECT name FROM users WHERE name = 'Ada';

SHOW TTL OFF
SELECT * FROM users WHERE id = 1;
