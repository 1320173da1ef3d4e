package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/ebbdb/ebb/bench/internal/measure"
)

// workerProcess is the parent's handle on a worker. The worker is suspended with SIGSTOP between
// its trials, so its compactions and garbage collection never run during another worker's trial.
type workerProcess struct {
	backendName string
	cmd         *exec.Cmd
	requests    *json.Encoder
	responses   *json.Decoder
}

func startWorker(ctx context.Context, j job) (*workerProcess, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	cmd := measure.NewCommand(ctx, self)
	cmd.Env = append(os.Environ(), workerEnv+"="+string(text))
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &workerProcess{j.Backend, cmd, json.NewEncoder(stdin), json.NewDecoder(stdout)}
	if _, err := p.receiveAndSuspend(); err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

func (p *workerProcess) runTrial(request trialRequest) (cost, error) {
	if err := p.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		return cost{}, err
	}
	if err := p.requests.Encode(request); err != nil {
		return cost{}, err
	}
	return p.receiveAndSuspend()
}

func (p *workerProcess) receiveAndSuspend() (c cost, err error) {
	if err := p.responses.Decode(&c); err != nil {
		return c, fmt.Errorf("reading the response of the %s worker: %w", p.backendName, err)
	}
	return c, p.cmd.Process.Signal(syscall.SIGSTOP)
}

// kill terminates a worker that has sent its last response or has failed.
func (p *workerProcess) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}
