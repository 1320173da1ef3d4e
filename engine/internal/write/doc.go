// Package write compiles and executes INSERT, UPDATE, DELETE, TOUCH and batches of them.
//
// [Compile] validates a statement against its table and returns an immutable plan
// (compile*.go). The function execute (execution.go) runs a plan in five steps:
//
//  1. Bind, with no lock held. The binder (binder*.go) evaluates the statement's terms into
//     cell updates, the keys of the target rows and the operands of the conditions.
//  2. Begin a storage transaction, which locks the target partitions and reads the clock.
//  3. Evaluate conditions. The conditionEvaluator (evaluator*.go) reads rows to test the IF
//     clauses of a lightweight transaction and the preconditions of TOUCH and KEEP TTL.
//     It also produces the result: [applied], or the row of RETURNING.
//  4. Build. The mutationBuilder (builder*.go) turns cell updates into cells with timestamps
//     and expiration times. It reads the stored values that some updates depend on.
//  5. Commit: the builder passes its mutations to the transaction, which commits them.
//
// The binder, the evaluator and the builder do not refer to each other. Each has its
// own buffers, and the last two take the binder's output, a boundWrite (bound.go).
//
// A TOUCH whose WHERE does not give one whole primary key takes other steps, and commits
// many transactions (bulktouch.go). touch.go has what it shares with a TOUCH of one row.
//
// Every error of a blind statement arises before step 5, so one that fails leaves nothing
// in the transaction. That lets a [BatchWriter] share one transaction among statements.
// A batch completes each step for all its statements before it starts the next. So, as in
// Cassandra, they all see the state from before the batch, and their order does not
// decide which of two writes to a cell wins.
package write
