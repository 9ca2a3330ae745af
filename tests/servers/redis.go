package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// OwnRedis is a real Redis that its user may fill, kill and start again.
type OwnRedis struct {
	Address string
	Folder  string
	Client  *goredis.Client

	program string
	args    []string
	process *exec.Cmd
}

// StartRedis starts a durable Redis on loopback. Later settings beat earlier ones.
func StartRedis(folder string, settings ...string) (*OwnRedis, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	return StartRedisAt("redis-server", address, folder, settings...)
}

// StartRedisAt also takes valkey-server.
func StartRedisAt(program, address, folder string, settings ...string) (*OwnRedis, error) {
	host, port, _ := net.SplitHostPort(address)
	r := &OwnRedis{program: program, Address: address, Folder: folder, Client: goredis.NewClient(&goredis.Options{Addr: address, DialerRetries: 1})}
	r.args = append([]string{"--bind", host, "--port", port, "--dir", folder, "--save", "", "--appendonly", "yes", "--appendfsync", "always"}, settings...)
	return r, r.Start()
}

// Start returns once Redis has loaded its data.
func (r *OwnRedis) Start() error {
	r.process = exec.Command(r.program, r.args...) //nolint:gosec,noctx // Kill ends it.
	if err := r.process.Start(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for {
		err := errNotListening
		if connection, dialErr := new(net.Dialer).DialContext(ctx, "tcp", r.Address); dialErr == nil {
			err = errors.Join(connection.Close(), r.Client.DBSize(ctx).Err())
		}
		if err == nil || goredis.IsAuthError(err) || goredis.IsMasterDownError(err) {
			return nil
		}
		if ctx.Err() != nil {
			r.Kill()
			return fmt.Errorf("start redis-server: %w", err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

var errNotListening = errors.New("it does not listen")

// Signal freezes or thaws Redis.
func (r *OwnRedis) Signal(signal os.Signal) error { return r.process.Process.Signal(signal) }

// Kill ends Redis as a crash would.
func (r *OwnRedis) Kill() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}
