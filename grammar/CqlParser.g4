// The syntax of CQL: what Apache Cassandra 5.0 accepts, and ebb's expiry extensions.
//
// Alternatives are left-factored so that a few tokens of lookahead suffice, which lets
// the parser run in SLL mode alone. Where two match the same text the first wins,
// as JSON does in "SELECT json [a] FROM t". Operator precedence, and the few checks
// that a grammar cannot make, are applied when package parser builds its tree.
parser grammar CqlParser;

options { tokenVocab = CqlLexer; }

// The entry point

singleStatement: statement ';'* EOF;

statement
    : selectStatement | write | batch | use | truncate | describe | compact | advance | purge
    | CREATE (createKeyspace | createTable | createType | createIndex | createUnsupported)
    | ALTER (alterKeyspace | alterTable | alterType | alterUnsupported)
    | DROP (drop | dropUnsupported)
    | accessControl
    ;

use: USE name;
truncate: TRUNCATE TABLE? qualifiedName;
compact: COMPACT qualifiedName?;
advance: ADVANCE DURATION_LITERAL;
purge: PURGE FROM qualifiedName where;

describe
    : (DESCRIBE | DESC)
      ( objectKind=(CLUSTER | KEYSPACES | TABLES | TYPES | FUNCTIONS | AGGREGATES)
      | FULL? objectKind=SCHEMA
      | ONLY? objectKind=KEYSPACE name?
      | objectKind=(TABLE | INDEX) qualifiedName
      | MATERIALIZED objectKind=VIEW qualifiedName
      | objectKind=TYPE typeName
      | objectKind=(FUNCTION | AGGREGATE) functionName
      | qualifiedName
      )
      (WITH INTERNALS)?
    ;

// Reads

selectStatement
    : SELECT JSON? DISTINCT? selectors FROM qualifiedName where?
      (GROUP BY groups+=selector (',' groups+=selector)*)?
      (ORDER BY ordering (',' ordering)*)?
      (PER PARTITION LIMIT partitionLimit=integerValue)?
      (LIMIT limit=integerValue)?
      (ALLOW FILTERING)?
    ;

ordering: column (ANN OF term)? (ASC | DESC)?;

selectors: '*' | aliasedSelector (',' aliasedSelector)*;
aliasedSelector: selector (AS name)?;

selector: selectorOperand (operator selectorOperand)*;
selectorOperand: signs+='-'* selectorAtom selection*;
selection: '.' name | '[' (from=term (RANGE to=term?)? | RANGE to=term) ']';

selectorAtom
    : constant                                                                                # constantSelector
    | (NULL | bindMarker)                                                                     # valueSelector
    | COUNT '(' '*' ')'                                                                       # countSelector
    | (TTL | EXPIRY) '(' '*' ')'                                                              # rowSelector
    | (TTL | WRITETIME | MAXWRITETIME | EXPIRY) '(' name selection* ')'                       # cellSelector
    | CAST '(' selector AS nativeType ')'                                                     # castSelector
    | functionName '(' (selector (',' selector)*)? ')'                                        # callSelector
    | name                                                                                    # columnSelector
    | '(' dataType ')' selectorAtom                                                           # typeHintSelector
    | '(' selector (',' selector)* ')'                                                        # tupleSelector
    | '[' (selector (',' selector)*)? ']'                                                     # listSelector
    | '{' (selector (colon=':' selector (',' selector ':' selector)* | (',' selector)*))? '}' # bracesSelector
    ;

where: WHERE restriction (AND restriction)*;
restriction: relation | EXPR name ',' term ')';

relation
    : column (comparison term | LIKE term | contains term | IN inValues | IS NOT NULL) # columnRelation
    | column '[' key=term ']' comparison value=term                                    # elementRelation
    | (TTL | EXPIRY) '(' ('*' | name) ')' (comparison term | IS NOT NULL)              # expiryRelation
    | TOKEN columns comparison term                                                    # tokenRelation
    | columns (comparison tupleValue | IN inTuples)                                    # tupleRelation
    | '(' relation ')'                                                                 # nestedRelation
    ;

comparison: '=' | '!=' | '<' | '<=' | '>' | '>=';
contains: CONTAINS KEY?;
columns: '(' column (',' column)* ')';
inValues: bindMarker | '(' terms? ')';
inTuples: listMarker=bindMarker | '(' (tuple (',' tuple)* | bindMarker (',' bindMarker)*)? ')';
tupleValue: tuple | bindMarker;

// Writes

write: insert | update | deleteStatement | touch;

insert
    : INSERT INTO qualifiedName
      (columns VALUES '(' terms ')' | JSON (STRING | bindMarker) (DEFAULT (NULL | UNSET))?)
      ifNotExists? using?
    ;

update: UPDATE qualifiedName using? SET assignment (',' assignment)* where conditions? returning?;

assignment
    : column '=' (term ('+' sourceColumn=column)? | sourceColumn=column (sign=('+' | '-') term | INTEGER))
    | column sign=('+=' | '-=') term
    | column subcolumn '=' term
    ;

deleteStatement
    : DELETE (target (',' target)*)? FROM qualifiedName (USING TIMESTAMP integerValue)? where conditions? returning?
    ;

touch
    : TOUCH (all='*' | column (',' column)*)? FROM qualifiedName using where? conditions? (ALLOW FILTERING)? returning?
    ;

returning: RETURNING selectors;

batch: BEGIN (UNLOGGED | COUNTER)? BATCH using? writes APPLY BATCH;
writes: (write ';'?)*;

using: USING usingOption (AND usingOption)*;
usingOption: (MAX | MIN)? TTL (integerValue | DURATION_LITERAL) | TIMESTAMP integerValue | EXPIRY selector | KEEP TTL;
integerValue: INTEGER | bindMarker;

conditions: IF (EXISTS | condition (AND condition)*);
condition: column (contains term | subcolumn? (comparison term | IN inValues));

target: column subcolumn?;
subcolumn: '[' term ']' | '.' name;

// Terms

term: operand (operator operand)*;
operand: '-'? atom;
operator: '+' | '-' | '*' | '/' | '%';

atom
    : constant                                   # constantTerm
    | (NULL | bindMarker)                        # valueTerm
    | '[' terms? ']'                             # listTerm
    | '{' name ':' term (',' name ':' term)* '}' # udtTerm
    | '{' entries? '}'                           # bracesTerm
    | '(' dataType ')' atom                      # typeHintTerm
    | tuple                                      # tupleTerm
    | CAST '(' atom AS nativeType ')'            # castTerm
    | functionName '(' terms? ')'                # callTerm
    ;

tuple: '(' terms ')';
terms: term (',' term)*;
entries: term (colon=':' term (',' term ':' term)* | (',' term)*);
bindMarker: '?' | ':' name;

constant
    : STRING | INTEGER | FLOAT_LITERAL | NAN | INFINITY | BOOLEAN_LITERAL
    | DURATION_LITERAL | UUID_LITERAL | HEX_LITERAL
    ;

// Schema

createKeyspace: KEYSPACE ifNotExists? name WITH properties;
alterKeyspace: KEYSPACE ifExists? name WITH properties;

createTable
    : TABLE ifNotExists? qualifiedName '(' tableItem (',' tableItem?)* ')'
      (WITH tableOption (AND tableOption)*)?
    ;

tableItem: columnDef (PRIMARY KEY columnTTLs?)? | PRIMARY KEY '(' partitionKey (',' name)* ')';
columnDef: name dataType (STATIC columnTTLs? | columnTTLs STATIC?)? mask?;
columnTTLs: defaultTTL maxTTL? | maxTTL defaultTTL?;
defaultTTL: DEFAULT TTL (INTEGER | DURATION_LITERAL);
maxTTL: MAX TTL (INTEGER | DURATION_LITERAL);
mask: MASKED WITH (DEFAULT | functionName '(' terms? ')');
partitionKey: name | '(' name (',' name)* ')';
tableOption: property | COMPACT STORAGE | CLUSTERING ORDER BY '(' clusteringOrder (',' clusteringOrder)* ')';
clusteringOrder: name (ASC | DESC);

alterTable: TABLE ifExists? qualifiedName tableChange;

tableChange
    : ADD ifNotExists? (columnDef | '(' columnDef (',' columnDef)* ')')             # addColumns
    | DROP COMPACT STORAGE                                                          # dropCompactStorage
    | DROP ifExists? (name | '(' name (',' name)* ')') (USING TIMESTAMP INTEGER)?   # dropColumns
    | renames                                                                       # renameColumns
    | WITH properties                                                               # setOptions
    | ALTER name TYPE dataType                                                      # alterColumnType
    | ALTER ifExists? name
      (SET (defaultTTL | maxTTL) | DROP (DEFAULT | MAX) TTL | mask | DROP MASKED)   # alterColumn
    ;

renames: RENAME ifExists? name TO name (AND name TO name)*;

createType: TYPE ifNotExists? typeName '(' fieldDef (',' fieldDef?)* ')';
alterType: TYPE ifExists? typeName (ADD ifNotExists? fieldDef | renames | ALTER name TYPE dataType);
fieldDef: name dataType;

createIndex
    : CUSTOM? INDEX ifNotExists? name? ON qualifiedName '(' (indexTarget (',' indexTarget)*)? ')'
      (USING STRING)? (WITH properties)?
    ;

indexTarget: column | kind=(VALUES | KEYS | ENTRIES | FULL) '(' column ')';

drop: KEYSPACE ifExists? name | (TABLE | INDEX) ifExists? qualifiedName | TYPE ifExists? typeName;

properties: property (AND property)*;
property: name '=' (constant | keyword | '{' (constant ':' constant (',' constant ':' constant)*)? '}');

ifExists: IF EXISTS;
ifNotExists: IF NOT EXISTS;

dataType
    : nativeType
    | (LIST | SET | FROZEN) '<' dataType '>'
    | MAP '<' dataType ',' dataType '>'
    | TUPLE '<' dataType (',' dataType)* '>'
    | VECTOR '<' dataType ',' INTEGER '>'
    | typeName
    | STRING
    ;

// Statements that ebb parses only to report them as unsupported

createUnsupported
    : MATERIALIZED objectKind=VIEW ifNotExists? qualifiedName AS SELECT selectors FROM qualifiedName where?
      PRIMARY KEY '(' partitionKey (',' name)* ')' (WITH tableOption (AND tableOption)*)?
    | (OR REPLACE)? objectKind=FUNCTION ifNotExists? functionName '(' (fieldDef (',' fieldDef)*)? ')'
      (RETURNS NULL | CALLED) ON NULL INPUT RETURNS dataType LANGUAGE NAME AS STRING
    | (OR REPLACE)? objectKind=AGGREGATE ifNotExists? functionName signature
      SFUNC bareFunctionName STYPE dataType (FINALFUNC bareFunctionName)? (INITCOND term)?
    | objectKind=TRIGGER ifNotExists? name ON qualifiedName USING STRING
    | objectKind=ROLE ifNotExists? roleName roleOptions?
    | objectKind=USER ifNotExists? roleName userOptions
    ;

alterUnsupported
    : MATERIALIZED objectKind=VIEW ifExists? qualifiedName WITH properties
    | objectKind=ROLE ifExists? roleName roleOptions?
    | objectKind=USER ifExists? roleName userOptions
    ;

dropUnsupported
    : MATERIALIZED objectKind=VIEW ifExists? qualifiedName
    | objectKind=(FUNCTION | AGGREGATE) ifExists? functionName signature?
    | objectKind=TRIGGER ifExists? name ON qualifiedName
    | objectKind=(ROLE | USER | IDENTITY) ifExists? roleName
    ;

accessControl
    : GRANT (permissions ON resource | roleName) TO roleName
    | REVOKE (permissions ON resource | roleName) FROM roleName
    | LIST (USERS | (ROLES | permissions (ON resource)?) (OF roleName)? NORECURSIVE?)
    | ADD IDENTITY ifNotExists? roleName TO ROLE roleName
    ;

signature: '(' (dataType (',' dataType)*)? ')';
roleName: name | STRING;
userOptions: (WITH HASHED? PASSWORD STRING)? (SUPERUSER | NOSUPERUSER)?;
roleOptions: WITH roleOption (AND roleOption)*;

roleOption
    : HASHED? PASSWORD '=' STRING
    | (SUPERUSER | LOGIN) '=' BOOLEAN_LITERAL
    | OPTIONS '=' '{' entries? '}'
    | ACCESS TO (ALL DATACENTERS | DATACENTERS '{' terms '}')
    | ACCESS FROM (ALL CIDRS | CIDRS '{' terms '}')
    ;

permissions: ALL PERMISSIONS? | permission PERMISSION? (',' permission PERMISSION?)*;
permission: CREATE | ALTER | DROP | SELECT | MODIFY | AUTHORIZE | DESCRIBE | EXECUTE | UNMASK | SELECT_MASKED;

resource
    : ALL (KEYSPACES | ROLES | MBEANS | TABLES IN KEYSPACE name | FUNCTIONS (IN KEYSPACE name)?)
    | KEYSPACE name
    | ROLE roleName
    | FUNCTION functionName signature
    | (MBEAN | MBEANS) STRING
    | TABLE? qualifiedName
    ;

// Names

qualifiedName: (keyspace=name '.')? object=name;
column: name | EMPTY_NAME;
name: NAME | QUOTED_NAME | keyword;

typeName: (name '.')? bareTypeName;
bareTypeName: NAME | QUOTED_NAME | basicKeyword | KEY | EXPIRY;

functionName: (name '.')? bareFunctionName;
bareFunctionName: NAME | QUOTED_NAME | basicKeyword | nativeType | TOKEN | COUNT;

// The keywords that are not reserved.
keyword: basicKeyword | nativeType | CAST | COUNT | DISTINCT | EXPIRY | JSON | KEY | MAXWRITETIME | TTL | WRITETIME;

nativeType
    : ASCII | BIGINT | BLOB | BOOLEAN | COUNTER | DATE | DECIMAL | DOUBLE | DURATION | FLOAT
    | INET | INT | SMALLINT | TEXT | TIME | TIMESTAMP | TIMEUUID | TINYINT | UUID | VARCHAR
    | VARINT
    ;

basicKeyword
    : ACCESS | ADVANCE | AGGREGATE | AGGREGATES | ALL | ANN | AS | CALLED | CIDRS | CLUSTER
    | CLUSTERING | COMPACT | CONTAINS | CUSTOM | DATACENTERS | DEFAULT | EXISTS | FILTERING
    | FINALFUNC | FROZEN | FUNCTION | FUNCTIONS | GROUP | HASHED | IDENTITY | INITCOND | INPUT
    | INTERNALS | KEEP | KEYS | KEYSPACES | LANGUAGE | LIKE | LIST | LOGIN | MAP | MASKED | MAX
    | MBEAN | MBEANS | MIN | NOLOGIN | NOSUPERUSER | ONLY | OPTIONS | PARTITION | PASSWORD | PER
    | PERMISSION | PERMISSIONS | PURGE | REPLACE | RETURNING | RETURNS | ROLE | ROLES
    | SELECT_MASKED | SFUNC | STATIC | STORAGE | STYPE | SUPERUSER | TABLES | TOUCH | TRIGGER
    | TUPLE | TYPE | TYPES | UNMASK | UNSET | USER | USERS | VALUES | VECTOR
    ;
