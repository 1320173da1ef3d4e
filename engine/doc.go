// Package engine embeds ebb, a Cassandra-like store in which every cell has its
// own expiry. It speaks CQL, and its API resembles database/sql:
//
//	db, err := engine.Open(dir, engine.Options{})
//	defer db.Close()
//	err = db.Exec(ctx, `UPDATE app.users USING TTL ? SET otp = ? WHERE id = ?`, 5*time.Minute, code, id)
//	err = db.QueryRow(ctx, `SELECT name, TTL(otp) FROM app.users WHERE id = ?`, id).Scan(&name, &ttl)
//
// The defaults are safe. A write is on disk before Exec returns. A
// conditional write that did not apply is [ErrNotApplied]. A null, which is what
// an expired cell reads as, scans only into a destination that can hold one. The
// package never prints or exits.
//
// [DB], [Session], [Stmt] and [Batch] take Go values. [Wire] and [Script] take
// values in Cassandra's wire format, for shells and protocol servers.
package engine
