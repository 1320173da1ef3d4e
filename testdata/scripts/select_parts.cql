-- Elements, slices and fields, with their TTLs and write times.
CREATE KEYSPACE select_parts WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE select_parts;

CREATE TYPE spot (x int, tags frozen<set<text>>);
CREATE TABLE t (p int PRIMARY KEY, m map<int, text>, s set<text>, l list<int>, u spot, fm frozen<map<int, text>>, n map<text, frozen<map<int, frozen<spot>>>>, tp tuple<int, text>);
INSERT INTO t (p, m, s, l, u, fm, n, tp) VALUES (0, {1: 'a', 3: 'c'}, {'a', 'c'}, [1, 2], {x: 1, tags: {'t', 'u'}}, {1: 'a', 3: 'c'}, {'k': {1: {x: 7}}}, (1, 'a')) USING TTL 100 AND TIMESTAMP 10;
UPDATE t USING TTL 50 AND TIMESTAMP 20 SET m[2] = 'b', s = s + {'b'}, l = l + [3], u.x = 2 WHERE p = 0;
INSERT INTO t (p) VALUES (1);

SELECT m[2], m[9] FROM t;
SELECT m[2..] FROM t;
SELECT m[3..2], m[4..] FROM t;
SELECT m[..2] FROM t;
SELECT fm[1], fm[9], fm[2..], fm[4..], fm[3..2] FROM t;
SELECT s['b'], s['z'], s['b'..], s[..'a'], s['a'..'c']['b'..]['c'] FROM t;
SELECT u.x, u.tags['u'], u.tags[..'t'], n['k'][1].x, n['k'][2].x, n['z'][1] FROM t;
SELECT m[1], m[1..2], m FROM t WHERE p = 0;
SELECT m[1] FROM t WHERE m CONTAINS 'c' AND m[2] = 'b' ALLOW FILTERING;
SELECT m[1 + 1] AS two, m[(int) 3], m[blob_as_int(0x00000001)] FROM t WHERE p = 0;
SELECT JSON m[1], m[2..], u.x, s['a'] FROM t;

SELECT ttl(m), writetime(m), maxwritetime(m), ttl(l), writetime(s), ttl(u), maxwritetime(u) FROM t;
SELECT ttl(m[2]), ttl(m[9]), ttl(m[2..]), writetime(m[..1]), maxwritetime(m[..2]), ttl(m[4..]) FROM t;
SELECT ttl(fm), ttl(fm[1]), ttl(fm[9]), ttl(fm[2..]), ttl(fm[4..]), maxwritetime(fm), ttl(tp) FROM t;
SELECT ttl(u.x), writetime(u.tags), ttl(u.tags['t']), ttl(n['k'][1].x), ttl(n['k'][2]), ttl(s['b']) FROM t;
ADVANCE 50s;
SELECT m[2], m[2..], ttl(m), maxwritetime(m), u.x, ttl(u.x), l, collection_count(s) FROM t WHERE p = 0;

-- A null key is rejected even if no row is read,
-- and so is a selector that the column's type does not support.
SELECT fm[1..null] FROM t WHERE p = 9;
SELECT m[..] FROM t;
SELECT l[0] FROM t;
SELECT l[0..1] FROM t;
SELECT m['a'] FROM t;
SELECT m[p] FROM t;
SELECT p[0] FROM t;
SELECT m.x FROM t;
SELECT u.y FROM t;
SELECT tp.x FROM t;
SELECT tp[0] FROM t;
SELECT ttl(p) FROM t;
SELECT ttl(l[0]) FROM t;
SELECT ttl(1) FROM t;
SELECT ttl(ttl(m)) FROM t;
