package shell

import (
	"context"

	"github.com/ebbdb/ebb/internal/conn"
	"github.com/ebbdb/ebb/internal/cqlerr"
)

func (sh *Shell) runExpand(_ context.Context, args arguments) error {
	return sh.toggleSetting("EXPAND", &sh.expand, args)
}

func (sh *Shell) runTiming(_ context.Context, args arguments) error {
	return sh.toggleSetting(args.command.name, &sh.timing, args)
}

// runTracing accepts TRACING OFF, for cqlsh scripts. Tracing is never on.
func (sh *Shell) runTracing(_ context.Context, args arguments) error {
	if args.Matches("ON") {
		return cqlerr.Invalidf("TRACING is not supported; TIMING ON shows how long each statement takes")
	}
	return sh.toggleSetting("TRACING", new(false), args)
}

// toggleSetting sets setting to ON or OFF, or with no argument prints it.
func (sh *Shell) toggleSetting(name string, setting *bool, args arguments) error {
	state := map[bool]string{true: "ON", false: "OFF"}
	on := args.Matches("ON")
	switch {
	case args.Matches():
		sh.printInfo("%s is %s", name, state[*setting])
	case !on && !args.Matches("OFF"):
		return args.newUsageError()
	case on == *setting:
		sh.printInfo("%s is already %s", name, state[on])
	default:
		*setting = on
		sh.printInfo("%s set to %s", name, state[on])
	}
	return nil
}

func (sh *Shell) runPaging(_ context.Context, args arguments) error {
	if size, ok := args.TakeNumber(); ok {
		if size == 0 || !args.Matches() {
			return args.newUsageError()
		}
		sh.pageSize = int(min(size, 1<<30))
	} else {
		on := sh.pageSize > 0
		if err := sh.toggleSetting("PAGING", &on, args); err != nil {
			return err
		}
		if !on {
			sh.pageSize = 0
			return nil
		}
		if sh.pageSize == 0 {
			sh.pageSize = defaultPageSize
		}
	}
	sh.printInfo("Page size: %d", sh.pageSize)
	return nil
}

func (sh *Shell) runShow(ctx context.Context, args arguments) error {
	switch {
	case args.Matches("VERSION"):
		return conn.QueryEachRow(ctx, sh.conn, "SELECT release_version, cql_version FROM system.local", func(row [][]byte) {
			sh.printInfo("[ebb %s | Cassandra %s | CQL spec %s]", sh.options.Version, row[0], row[1])
		})
	case args.Matches("HOST"):
		sh.printInfo("Connected to %s", sh.conn.Target())
		return nil
	case args.Take("SESSION"), args.Take("REPLICAS"):
		return cqlerr.Invalidf("SHOW SESSION and SHOW REPLICAS are not supported, as ebb traces nothing and tracks no replicas")
	case args.Take("EXPIRY"):
		return sh.runShowExpiry(ctx, args)
	case args.Take("TTL"):
		return sh.toggleSetting("SHOW TTL", &sh.showTTL, args)
	default:
		return args.newUsageError()
	}
}
