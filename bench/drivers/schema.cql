-- The schema that every driver test uses.
CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE shop;
CREATE TYPE address (street text, zip int);
CREATE TABLE users (
    id int PRIMARY KEY,
    name text,
    otp text,
    home frozen<address>,
    tags set<text>,
    scores map<text, int>,
    pause duration,
    taste vector<float, 3>
);
CREATE INDEX users_by_name ON users (name);
CREATE TABLE events (user int, seq int, body text, PRIMARY KEY (user, seq)) WITH CLUSTERING ORDER BY (seq DESC);
CREATE TABLE visits (page text PRIMARY KEY, n counter);
