-- SELECT *, DESCRIBE and the system tables each sort names differently.
CREATE KEYSPACE name_order WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE name_order;
CREATE TABLE o (k int, c int, z int, "é" int, "Z" int, m map<int, int>, a int, b set<int> static, y int static, PRIMARY KEY (k, c));
CREATE INDEX "Zi" ON o (z);
CREATE INDEX ai ON o (a);
SELECT * FROM o;
DESCRIBE TABLE o;
CREATE TABLE "Ab" (k int PRIMARY KEY);
CREATE TABLE aa (k int PRIMARY KEY);
CREATE TYPE "Zed" (a int);
CREATE TYPE b (a int);
DESCRIBE TABLES;
DESCRIBE TYPES;
SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'name_order';
SELECT table_name, column_name FROM system_schema.columns WHERE keyspace_name = 'name_order' AND (table_name, column_name) > ('o', 'c');
SELECT * FROM system."IndexInfo" WHERE table_name = 'name_order';
