-- The type of arithmetic on literals is inferred from the literals and the column, and is never narrower than those.
CREATE KEYSPACE literal_arithmetic WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE literal_arithmetic;

CREATE TABLE ints (k int, written text, v int, PRIMARY KEY (k, written));
INSERT INTO ints (k, written, v) VALUES (0, '(100+100)*3', (100+100)*3);
INSERT INTO ints (k, written, v) VALUES (0, '100*100*100', 100*100*100);
INSERT INTO ints (k, written, v) VALUES (0, '7/2', 7/2);
INSERT INTO ints (k, written, v) VALUES (0, '7/2+0.5', 7/2+0.5);
INSERT INTO ints (k, written, v) VALUES (0, '200+200+1', 200+200+1);
INSERT INTO ints (k, written, v) VALUES (0, '24*60*60*1000', 24*60*60*1000);
INSERT INTO ints (k, written, v) VALUES (0, '365*24*60*60*1000', 365*24*60*60*1000);
INSERT INTO ints (k, written, v) VALUES (0, '2147483647+1', 2147483647+1);
INSERT INTO ints (k, written, v) VALUES (0, '-(100+100)', -(100+100));
INSERT INTO ints (k, written, v) VALUES (0, 'abs(-200)+1', abs(-200)+1);
INSERT INTO ints (k, written, v) VALUES (0, '0.1+0.2+0.3', 0.1+0.2+0.3);
INSERT INTO ints (k, written, v) VALUES (0, '1+2*3.5-(4/8)', 1+2*3.5-(4/8));
SELECT written, toJson(v) AS v FROM ints;

CREATE TABLE bigints (k int, written text, v bigint, PRIMARY KEY (k, written));
INSERT INTO bigints (k, written, v) VALUES (0, '(100+100)*3', (100+100)*3);
INSERT INTO bigints (k, written, v) VALUES (0, '100*100*100', 100*100*100);
INSERT INTO bigints (k, written, v) VALUES (0, '7/2', 7/2);
INSERT INTO bigints (k, written, v) VALUES (0, '7/2+0.5', 7/2+0.5);
INSERT INTO bigints (k, written, v) VALUES (0, '200+200+1', 200+200+1);
INSERT INTO bigints (k, written, v) VALUES (0, '24*60*60*1000', 24*60*60*1000);
INSERT INTO bigints (k, written, v) VALUES (0, '365*24*60*60*1000', 365*24*60*60*1000);
INSERT INTO bigints (k, written, v) VALUES (0, '2147483647+1', 2147483647+1);
INSERT INTO bigints (k, written, v) VALUES (0, '-(100+100)', -(100+100));
INSERT INTO bigints (k, written, v) VALUES (0, 'abs(-200)+1', abs(-200)+1);
INSERT INTO bigints (k, written, v) VALUES (0, '0.1+0.2+0.3', 0.1+0.2+0.3);
INSERT INTO bigints (k, written, v) VALUES (0, '1+2*3.5-(4/8)', 1+2*3.5-(4/8));
SELECT written, toJson(v) AS v FROM bigints;

CREATE TABLE doubles (k int, written text, v double, PRIMARY KEY (k, written));
INSERT INTO doubles (k, written, v) VALUES (0, '(100+100)*3', (100+100)*3);
INSERT INTO doubles (k, written, v) VALUES (0, '100*100*100', 100*100*100);
INSERT INTO doubles (k, written, v) VALUES (0, '7/2', 7/2);
INSERT INTO doubles (k, written, v) VALUES (0, '7/2+0.5', 7/2+0.5);
INSERT INTO doubles (k, written, v) VALUES (0, '200+200+1', 200+200+1);
INSERT INTO doubles (k, written, v) VALUES (0, '24*60*60*1000', 24*60*60*1000);
INSERT INTO doubles (k, written, v) VALUES (0, '365*24*60*60*1000', 365*24*60*60*1000);
INSERT INTO doubles (k, written, v) VALUES (0, '2147483647+1', 2147483647+1);
INSERT INTO doubles (k, written, v) VALUES (0, '-(100+100)', -(100+100));
INSERT INTO doubles (k, written, v) VALUES (0, 'abs(-200)+1', abs(-200)+1);
INSERT INTO doubles (k, written, v) VALUES (0, '0.1+0.2+0.3', 0.1+0.2+0.3);
INSERT INTO doubles (k, written, v) VALUES (0, '1+2*3.5-(4/8)', 1+2*3.5-(4/8));
SELECT written, toJson(v) AS v FROM doubles;
