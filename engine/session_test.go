package engine

import (
	"testing"
)

func TestUseAffectsOnlyItsSession(t *testing.T) {
	db, _ := openInMemory(t)
	expectErrorKind(t, db.Exec(background, `USE system`), Invalid, "Session")
	session := db.Session()
	stmt, err := session.Prepare(background, `SELECT * FROM t`)
	requireNoError(t, err)
	expectErrorKind(t, session.Exec(background, `USE missing`), Invalid, "missing")
	requireNoError(t, session.Exec(background, `USE system`))
	expectErrorKind(t, session.Exec(background, `SELECT * FROM t`), Invalid, "")
	requireNoError(t, stmt.Exec(background))
	requireNoError(t, db.Exec(background, `SELECT * FROM t`))
}
