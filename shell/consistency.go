package shell

import "context"

// runConsistency runs CONSISTENCY. It and SERIAL CONSISTENCY print cqlsh's messages.
func (sh *Shell) runConsistency(_ context.Context, args arguments) error {
	return sh.setOrShowConsistency(args, false)
}

func (sh *Shell) runSerialConsistency(_ context.Context, args arguments) error {
	if !args.Take("CONSISTENCY") {
		return args.newUsageError()
	}
	return sh.setOrShowConsistency(args, true)
}

// setOrShowConsistency sets the consistency level, or the serial one if isSerial is set, to
// the optional argument. It then prints the level.
func (sh *Shell) setOrShowConsistency(args arguments, isSerial bool) error {
	setLevel := sh.conn.SetConsistency
	currentFormat := "Current consistency level is %s."
	changedFormat := "Consistency level set to %s."
	if isSerial {
		setLevel = sh.conn.SetSerialConsistency
		currentFormat = "Current serial consistency level is %s."
		changedFormat = "Serial consistency level set to %s."
	}
	name, hasName := args.TakeName()
	if !args.Matches() {
		return args.newUsageError()
	}
	format := currentFormat
	if hasName {
		if err := setLevel(name.Text); err != nil {
			return err
		}
		format = changedFormat
	}
	level, serialLevel := sh.conn.Consistency()
	if isSerial {
		level = serialLevel
	}
	sh.printInfo(format, level)
	return nil
}
