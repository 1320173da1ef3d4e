-- The columns of the system tables that drivers read.
CREATE KEYSPACE system_layout WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
USE system_layout;
SELECT * FROM system.peers;
SELECT * FROM system.peers_v2;
SELECT * FROM system.local WHERE key = 'x';
SELECT * FROM system_schema.tables WHERE keyspace_name = 'x';
SELECT * FROM system_schema.views WHERE keyspace_name = 'x';
SELECT * FROM system_schema.functions WHERE keyspace_name = 'x';
SELECT * FROM system_schema.aggregates WHERE keyspace_name = 'x';
SELECT * FROM system_schema.triggers WHERE keyspace_name = 'x';
SELECT * FROM system_schema.column_masks WHERE keyspace_name = 'x';
SELECT table_name, column_name, kind, position, type FROM system_schema.columns WHERE keyspace_name = 'system_schema';
SELECT table_name, column_name, kind, position, type FROM system_schema.columns WHERE keyspace_name = 'system' AND table_name IN ('local','peers','peers_v2','IndexInfo','size_estimates','table_estimates','prepared_statements');
SELECT table_name, column_name, kind, position, type FROM system_virtual_schema.columns WHERE keyspace_name = 'system_virtual_schema';
SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'system_layout' AND table_name > 'c' ORDER BY table_name DESC LIMIT 3;
SELECT * FROM system."IndexInfo" WHERE table_name = 'system_layout';
SELECT cql_version, data_center, rack, native_protocol_version, partitioner, bootstrapped FROM system.local;
SELECT cql_version, data_center, rack, native_protocol_version, partitioner, bootstrapped FROM system.local;
