-- The names of result columns, and selectors that read no column.
CREATE KEYSPACE select_headers WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE select_headers;

CREATE TABLE t (p int, c timestamp, v int, "Odd name" text, m map<text, int>, PRIMARY KEY (p, c));
INSERT INTO t (p, c, v, "Odd name", m) VALUES (1, '2024-01-01 10:20+0000', 3, 'x', {'a': 1}) USING TIMESTAMP 5;
INSERT INTO t (p, c, v) VALUES (1, '2024-01-01 10:40+0000', 4) USING TIMESTAMP 6;
INSERT INTO t (p, c, v) VALUES (1, '2024-01-01 11:00+0000', 5) USING TIMESTAMP 7;

SELECT "Odd name", WRITETIME("Odd name"), v AS "V", v AS p, v, v FROM t LIMIT 1;
SELECT JSON "Odd name", WRITETIME("Odd name"), v AS "V", m['a'] FROM t LIMIT 1;
SELECT -v, v * (v + 1), (v), v % 2 AS odd, CAST(v AS text), CAST(v AS int) FROM t LIMIT 1;
SELECT (v, p), [v, p], {v, p}, {'k': v} FROM t LIMIT 1;
SELECT (int) 1, (text) 'a', (list<int>) [1, 2], (int) null FROM t LIMIT 1;
SELECT COUNT(*), COUNT(1), count(v), system.max(v), Min(writetime(v)), max(v) - min(v), sum(v + 1) FROM t;
SELECT count(*) AS n, v, m FROM t WHERE p = 2;
SELECT JSON count(*), max(v) FROM t;
SELECT floor(c, 1h), count(*) FROM t GROUP BY p, floor(c, 1h);
SELECT floor(c, 1h) AS hour, max(v) FROM t WHERE p = 1 GROUP BY floor(c, 1h) ORDER BY c DESC LIMIT 1;
SELECT v FROM t WHERE p = 1 GROUP BY c LIMIT 2;
SELECT v FROM t GROUP BY p;
SELECT count(*) FROM t LIMIT 1;
SELECT count(*) FROM t WHERE p = 2 GROUP BY p;

SELECT 1 FROM t;
SELECT 'a' FROM t;
SELECT count(2) FROM t;
SELECT max(max(v)) FROM t;
SELECT max(*) FROM t;
SELECT *, v FROM t;
SELECT v AS w FROM t WHERE w = 1 ALLOW FILTERING;
SELECT c AS w FROM t WHERE p = 1 ORDER BY w;
SELECT p AS w FROM t GROUP BY w;
SELECT v FROM t GROUP BY c;
SELECT v FROM t GROUP BY p, p;
SELECT v FROM t GROUP BY p, v;
SELECT v FROM t GROUP BY p, to_date(c);
SELECT v FROM t WHERE p = 1 ORDER BY p;
SELECT v FROM t WHERE p = 1 ORDER BY c, c DESC;
SELECT count(*) FROM t PER PARTITION LIMIT 1;
SELECT v FROM t LIMIT 0;
SELECT v FROM t LIMIT 2147483648;
SELECT v FROM t LIMIT 1 PER PARTITION LIMIT 1;
SELECT v FROM t WHERE p = 1 OR p = 2;
SELECT v FROM t WHERE (p = 1) AND (v = 3) ALLOW FILTERING;
SELECT v FROM t WHERE p = 1 AND p = 1;
SELECT v FROM t WHERE p = v ALLOW FILTERING;
SELECT v FROM t WHERE p = 2 - 1 AND c > (timestamp) '2024-01-01 11:00+0000' - 30m;
