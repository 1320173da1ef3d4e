-- Each cell of a row expires independently. Run this with a manual clock:
--   ebb --memory --now 2030-01-01T00:00:00Z -f testdata/examples/clicks.cql
CREATE KEYSPACE shop WITH REPLICATION = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE shop.clicks (userid uuid, url text, date timestamp, name text, PRIMARY KEY (userid, url));

INSERT INTO shop.clicks (userid, url, date, name)
  VALUES (5b6962dd-3f90-4c93-8f61-eabfa4a803e2, 'http://example.org', '2013-10-09', 'Ada') USING TTL 60;
ADVANCE 38s;

-- This write gives name a new TTL, and does not change the TTL of date.
INSERT INTO shop.clicks (userid, url, name)
  VALUES (5b6962dd-3f90-4c93-8f61-eabfa4a803e2, 'http://example.org', 'Ada') USING TTL 60;
ADVANCE 11s;
SELECT TTL (date), TTL (name) FROM shop.clicks;   -- 11 and 49

ADVANCE 11s;
SELECT * FROM shop.clicks;                        -- date is null, name is still 'Ada'
