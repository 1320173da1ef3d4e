CREATE KEYSPACE counts WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE counts.t (k int PRIMARY KEY, total counter, recent counter DEFAULT TTL 1m);
UPDATE counts.t SET total = total + 1, recent = recent + 1 WHERE k = 1;
SHOW TTL ON;
SELECT * FROM counts.t;
