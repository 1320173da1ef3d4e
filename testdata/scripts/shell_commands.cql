-- A shell command ends at the end of its line, and a long result is printed page by page.
CREATE KEYSPACE shell_commands WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE shell_commands;
CREATE TABLE words (shelf int, place int, word text, PRIMARY KEY (shelf, place));
CREATE TABLE "Loans" (id int PRIMARY KEY);
INSERT INTO words (shelf, place, word) VALUES (1, 1, 'ebb');
INSERT INTO words (shelf, place, word) VALUES (1, 2, '');
INSERT INTO words (shelf, place, word) VALUES (1, 3, 'undertow');
INSERT INTO words (shelf, place, word) VALUES (1, 4, '潮 ❤️ 👨‍👩‍👧 🇯🇵 ไทย');
INSERT INTO words (shelf, place) VALUES (1, 5);
DESCRIBE TABLES
DESCRIBE TYPES

-- Only the first page has a header, and each page has its own column widths.
PAGING 2
SELECT place, word FROM words;

-- EXPAND prints one column per line, and numbers the rows across pages.
EXPAND ON
SELECT place, word FROM words LIMIT 3;
SELECT place, word FROM words WHERE shelf = 2;
INSERT INTO words (shelf, place) VALUES (1, 1) IF NOT EXISTS;
EXPAND
EXPAND OFF;

PAGING OFF
SELECT place, word FROM words;
PAGING
EXIT
SELECT * FROM words;
