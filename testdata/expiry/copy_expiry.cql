-- COPY WITH EXPIRY = true follows the values with one field for each non-key column, and one for the row.
CREATE KEYSPACE transfer WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE transfer;
CREATE TABLE t (id int PRIMARY KEY, tags set<text>, v text DEFAULT TTL 5);
INSERT INTO t (id, v) VALUES (1, 'permanent') USING TTL 0;
INSERT INTO t (id, tags, v) VALUES (2, {'a'}, 'expiring') USING TTL 60;
UPDATE t SET tags = tags + {'b'} WHERE id = 2;
INSERT INTO t (id) VALUES (3) USING TTL 30;
COPY t TO STDOUT WITH EXPIRY = true AND HEADER = true;
COPY t (id, v) TO STDOUT WITH EXPIRY = true AND DATETIMEFORMAT = '%Y';

-- An empty expiry field is no TTL, whatever the defaults. An expired cell is null, and an expired row is skipped.
TRUNCATE t;
COPY t FROM STDIN WITH EXPIRY = true;
1,,permanent,,,
2,"{'a', 'b', 'c'}",expired,"[2030-01-01 00:01:00Z, null, 2029-01-01]",2029-01-01,
3,,,,,2030-01-01 00:00:30Z
4,,expired,,2029-01-01,2029-01-01
\.
SELECT id, tags, v, TTL(tags), TTL(v), TTL(*) FROM t;

-- A header may order the fields freely. Without expiry(*), a row expires with its last cell.
COPY t FROM STDIN WITH EXPIRY = true AND HEADER = true AND SKIPCOLS = 'tags';
expiry(v),v,tags,expiry(tags),id
2030-01-01 00:02:00Z,by name,ignored,ignored,5
\.
SELECT v, TTL(v), TTL(*) FROM t WHERE id = 5;

-- TTL takes a duration.
COPY t (id, v) FROM STDIN WITH TTL = 1d12h;
6,duration
\.
SELECT v, TTL(v) FROM t WHERE id = 6;
