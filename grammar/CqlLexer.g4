// The tokens of CQL.
//
// The lexer reads bytes, not characters, so that offsets count bytes. Every byte
// of a character outside ASCII is read as U+007F, except the two of the micro
// sign, which are unchanged. See parser/streams.go.
lexer grammar CqlLexer;

options { caseInsensitive = true; }

// Keywords come first, and end with TOUCH: parser.listKeywords depends on that range.

// Reserved words, which ast.Reserved lists too.
ADD: 'add';
ALLOW: 'allow';
ALTER: 'alter';
AND: 'and';
APPLY: 'apply';
ASC: 'asc';
AUTHORIZE: 'authorize';
BATCH: 'batch';
BEGIN: 'begin';
BY: 'by';
CREATE: 'create';
DELETE: 'delete';
DESC: 'desc';
DESCRIBE: 'describe';
DROP: 'drop';
ENTRIES: 'entries';
EXECUTE: 'execute';
FROM: 'from';
FULL: 'full';
GRANT: 'grant';
IF: 'if';
IN: 'in';
INDEX: 'index';
INSERT: 'insert';
INTO: 'into';
IS: 'is';
KEYSPACE: 'keyspace';
LIMIT: 'limit';
MATERIALIZED: 'materialized';
MODIFY: 'modify';
NORECURSIVE: 'norecursive';
NOT: 'not';
NULL: 'null';
OF: 'of';
ON: 'on';
OR: 'or';
ORDER: 'order';
PRIMARY: 'primary';
RENAME: 'rename';
REVOKE: 'revoke';
SCHEMA: 'schema';
SELECT: 'select';
SET: 'set';
TABLE: 'table' | 'columnfamily';
TO: 'to';
TOKEN: 'token';
TRUNCATE: 'truncate';
UNLOGGED: 'unlogged';
UPDATE: 'update';
USE: 'use';
USING: 'using';
VIEW: 'view';
WHERE: 'where';
WITH: 'with';

// Unreserved keywords, which are also valid names.
ACCESS: 'access';
AGGREGATE: 'aggregate';
AGGREGATES: 'aggregates';
ALL: 'all';
ANN: 'ann';
AS: 'as';
CALLED: 'called';
CAST: 'cast';
CIDRS: 'cidrs';
CLUSTER: 'cluster';
CLUSTERING: 'clustering';
COMPACT: 'compact';
CONTAINS: 'contains';
COUNT: 'count';
CUSTOM: 'custom';
DATACENTERS: 'datacenters';
DEFAULT: 'default';
DISTINCT: 'distinct';
EXISTS: 'exists';
FILTERING: 'filtering';
FINALFUNC: 'finalfunc';
FROZEN: 'frozen';
FUNCTION: 'function';
FUNCTIONS: 'functions';
GROUP: 'group';
HASHED: 'hashed';
IDENTITY: 'identity';
INITCOND: 'initcond';
INPUT: 'input';
INTERNALS: 'internals';
JSON: 'json';
KEY: 'key';
KEYS: 'keys';
KEYSPACES: 'keyspaces';
LANGUAGE: 'language';
LIKE: 'like';
LIST: 'list';
LOGIN: 'login';
MAP: 'map';
MASKED: 'masked';
MAXWRITETIME: 'maxwritetime';
MBEAN: 'mbean';
MBEANS: 'mbeans';
NOLOGIN: 'nologin';
NOSUPERUSER: 'nosuperuser';
ONLY: 'only';
OPTIONS: 'options';
PARTITION: 'partition';
PASSWORD: 'password';
PER: 'per';
PERMISSION: 'permission';
PERMISSIONS: 'permissions';
REPLACE: 'replace';
RETURNS: 'returns';
ROLE: 'role';
ROLES: 'roles';
SELECT_MASKED: 'select_masked';
SFUNC: 'sfunc';
STATIC: 'static';
STORAGE: 'storage';
STYPE: 'stype';
SUPERUSER: 'superuser';
TABLES: 'tables' | 'columnfamilies';
TRIGGER: 'trigger';
TTL: 'ttl';
TUPLE: 'tuple';
TYPE: 'type';
TYPES: 'types';
UNMASK: 'unmask';
UNSET: 'unset';
USER: 'user';
USERS: 'users';
VALUES: 'values';
VECTOR: 'vector';
WRITETIME: 'writetime';

// Native types, which are also valid names.
ASCII: 'ascii';
BIGINT: 'bigint';
BLOB: 'blob';
BOOLEAN: 'boolean';
COUNTER: 'counter';
DATE: 'date';
DECIMAL: 'decimal';
DOUBLE: 'double';
DURATION: 'duration';
FLOAT: 'float';
INET: 'inet';
INT: 'int';
SMALLINT: 'smallint';
TEXT: 'text';
TIME: 'time';
TIMESTAMP: 'timestamp';
TIMEUUID: 'timeuuid';
TINYINT: 'tinyint';
UUID: 'uuid';
VARCHAR: 'varchar';
VARINT: 'varint';

// ebb's extensions, which are also valid names.
ADVANCE: 'advance';
EXPIRY: 'expiry';
KEEP: 'keep';
MAX: 'max';
MIN: 'min';
PURGE: 'purge';
RETURNING: 'returning';
TOUCH: 'touch';

BOOLEAN_LITERAL: 'true' | 'false';
NAN: '-'? 'nan';
INFINITY: '-'? 'infinity';
STRING: '\'' (~'\'' | '\'\'')* '\'' | '$$' (~'$' | '$' ~'$')* '$$';
QUOTED_NAME: '"' (~'"' | '""')+ '"';
EMPTY_NAME: '""';
INTEGER: '-'? DIGITS;
// The token stream turns the "1." of "1..2" back into an integer.
FLOAT_LITERAL: '-'? DIGITS ('.' DIGIT*)? ('e' [+-]? DIGITS)?;
HEX_LITERAL: '0x' HEX*;
UUID_LITERAL: HEX4 HEX4 '-' HEX4 '-' HEX4 '-' HEX4 '-' HEX4 HEX4 HEX4;
DURATION_LITERAL: '-'? ((DIGITS UNIT)+ | ISO_DURATION);
// The start of a custom index expression.
EXPR: 'expr(';
NAME: [a-z] [a-z0-9_]*;

LPAREN: '(';
RPAREN: ')';
LBRACKET: '[';
RBRACKET: ']';
LBRACE: '{';
RBRACE: '}';
COMMA: ',';
SEMICOLON: ';';
COLON: ':';
DOT: '.';
RANGE: '..';
QUESTION: '?';
EQ: '=';
NE: '!=';
LT: '<';
LE: '<=';
GT: '>';
GE: '>=';
PLUS: '+';
MINUS: '-';
STAR: '*';
SLASH: '/';
PERCENT: '%';
PLUS_EQ: '+=';
MINUS_EQ: '-=';

SPACE: [ \t\r\n]+ -> skip;
LINE_COMMENT: ('--' | '//') ~[\r\n]* -> skip;
BLOCK_COMMENT: '/*' (~'*' | '*'+ ~[*/])* '*'+ '/' -> skip;

// No parser rule accepts these. So the lexer never fails, and the parser reports errors in source order.
UNCLOSED_COMMENT: '/*';
INVALID_CHARACTER: .;

fragment DIGIT: [0-9];
fragment DIGITS: [0-9]+;
fragment HEX: [0-9a-f];
fragment HEX4: HEX HEX HEX HEX;
fragment UNIT: 'y' | 'mo' | 'w' | 'd' | 'h' | 'm' | 's' | 'ms' | 'us' | MICRO 's' | 'ns';
fragment MICRO options { caseInsensitive = false; }: '\u00C2\u00B5';

// ISO 8601 durations are in upper case only: p1d is a name.
fragment ISO_DURATION options { caseInsensitive = false; }
    : 'P' (ISO_DATE ISO_TIME? | ISO_TIME | DIGITS 'W')
    | 'P' PAIR PAIR '-' PAIR '-' PAIR 'T' PAIR ':' PAIR ':' PAIR
    ;
fragment ISO_DATE options { caseInsensitive = false; }
    : DIGITS 'Y' (DIGITS 'M')? (DIGITS 'D')? | DIGITS 'M' (DIGITS 'D')? | DIGITS 'D'
    ;
fragment ISO_TIME options { caseInsensitive = false; }
    : 'T' (DIGITS 'H' (DIGITS 'M')? (DIGITS 'S')? | DIGITS 'M' (DIGITS 'S')? | DIGITS 'S')
    ;
fragment PAIR: DIGIT DIGIT;
