package engine

import (
	"testing"
)

func TestErrorKinds(t *testing.T) {
	db, _ := openInMemory(t)
	expectErrorKind(t, db.Exec(background, `SELEC 1`), Syntax, "1:1")
	requireNoError(t, db.Exec(background, `COMPACT t`))
	expectErrorKind(t, db.Exec(background, `COMPACT missing`), Invalid, "keyspace missing")
	expectErrorKind(t, db.Exec(background, `CREATE ROLE r`), Invalid, "not support")
	expectErrorKind(t, db.Exec(background, `DROP TABLE system.local`), Unauthorized, "system")
}
