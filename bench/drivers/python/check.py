"""Tests the Python driver, which enables LZ4 by default, against the server on the port in argv[1]."""
import os
import sys
import time

from cassandra import AlreadyExists, InvalidRequest
from cassandra.auth import PlainTextAuthProvider
from cassandra.cluster import Cluster
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.protocol import SyntaxException
from cassandra.query import UNSET_VALUE, BatchStatement
from cassandra.util import Duration


def connect():
    password = os.environ.get("EBB_PASSWORD")
    return Cluster(port=int(sys.argv[1]), auth_provider=password and PlainTextAuthProvider("tester", password)).connect("shop")


def assert_equal(actual, expected):
    if actual != expected:
        raise AssertionError(f"got {actual!r:.300}, expected {expected!r:.300}")


def assert_rejected(cql, expected_error):
    try:
        session.execute(cql)
    except expected_error:
        return
    raise AssertionError(f"{cql} did not raise {expected_error}")


session, other_session = connect(), connect()
assert_equal(session.cluster.protocol_version, 5)

shop = session.cluster.metadata.keyspaces["shop"]
assert_equal(sorted(shop.tables), ["events", "users", "visits"])
assert_equal([(c.name, c.is_reversed) for c in shop.tables["events"].primary_key], [("user", False), ("seq", True)])
assert_equal(shop.tables["users"].columns["taste"].cql_type, "vector<float, 3>")
assert_equal(list(shop.indexes), ["users_by_name"])
assert_equal(shop.user_types["address"].field_names, ["street", "zip"])

insert = session.prepare("INSERT INTO users (id, name, home, tags, scores, pause, taste) VALUES (?, ?, ?, ?, ?, ?, ?)")
select = session.prepare("SELECT * FROM users WHERE id = :id")
session.execute(insert, (1, "Ada", ("Elm", 7), {"a", "b"}, {"go": 3}, Duration(1, 2, 3), [1, 2, 3]))
session.execute(insert, (1, UNSET_VALUE, UNSET_VALUE, None, UNSET_VALUE, UNSET_VALUE, UNSET_VALUE))
row = session.execute(select, {"id": 1}).one()
assert_equal((row.name, tuple(row.home), row.tags, dict(row.scores), row.pause, row.taste),
             ("Ada", ("Elm", 7), None, {"go": 3}, Duration(1, 2, 3), [1, 2, 3]))
assert_equal(session.execute("SELECT id FROM users WHERE name = %s", ["Ada"]).one().id, 1)

insert_if_not_exists = session.prepare("INSERT INTO users (id, name) VALUES (?, ?) IF NOT EXISTS")
assert_equal([session.execute(insert_if_not_exists, (2, name)).was_applied for name in ("Bob", "Eve")], [True, False])

insert_event = session.prepare("INSERT INTO events (user, seq, body) VALUES (?, ?, ?)")
execute_concurrent_with_args(session, insert_event, [(1, seq, f"event {seq}" * 5) for seq in range(6000)])
assert_equal([r.seq for r in session.execute("SELECT * FROM events WHERE user = 1")], list(range(5999, -1, -1)))
large = os.urandom(300_000).hex()
session.execute(BatchStatement().add(insert_event, (2, 0, large)).add("INSERT INTO events (user, seq) VALUES (2, 1)"))
assert_equal([r.body for r in session.execute("SELECT body FROM events WHERE user = 2")], [None, large])
session.execute("UPDATE visits SET n = n + 2 WHERE page = 'home'")
assert_equal(session.execute("SELECT n FROM visits").one().n, 2)

session.execute("UPDATE users USING TTL 60 SET otp = '4711' WHERE id = 1")
assert_equal(session.execute(select, [1]).one().otp, "4711")
session.execute("ADVANCE 60s")
assert_equal(session.execute(select, [1]).one().otp, None)

session.execute("ALTER TABLE users ADD age int")
session.execute("UPDATE users SET age = 36 WHERE id = 1")
row = session.execute(select, [1]).one()
assert_equal((row.age, row.name), (36, "Ada"))
deadline = time.monotonic() + 20
while "age" not in other_session.cluster.metadata.keyspaces["shop"].tables["users"].columns:
    assert_equal(time.monotonic() < deadline, True)
    time.sleep(0.05)

assert_rejected("SELEC 1", SyntaxException)
assert_rejected("SELECT * FROM nowhere", InvalidRequest)
assert_rejected("CREATE TABLE users (id int PRIMARY KEY)", AlreadyExists)
session.cluster.shutdown()
other_session.cluster.shutdown()
