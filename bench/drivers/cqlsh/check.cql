DESCRIBE KEYSPACES;
USE shop;
DESCRIBE TYPE address;
DESCRIBE INDEX users_by_name;
SELECT release_version, data_center FROM system.local;

INSERT INTO users (id, name, home, tags, scores, pause, taste)
    VALUES (1, 'Ada', {street: 'Elm', zip: 7}, {'b', 'a'}, {'go': 3}, 1h30m, [1, 2, 3]);
UPDATE users USING TTL 60 SET otp = '4711' WHERE id = 1;
INSERT INTO users (id, name) VALUES (1, 'Bob') IF NOT EXISTS;
SELECT id, otp, TTL(otp) FROM users WHERE name = 'Ada';

BEGIN BATCH
    INSERT INTO events (user, seq, body) VALUES (1, 1, 'first');
    INSERT INTO events (user, seq, body) VALUES (1, 2, 'with, a comma');
APPLY BATCH;
CREATE TABLE copies (user int, seq int, body text, PRIMARY KEY (user, seq));
COPY events TO 'events.csv';
COPY copies FROM 'events.csv';
SELECT * FROM copies;
