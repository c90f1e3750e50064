package main

import (
	"context"
	"fmt"
	"net"
	"os"

	"lockstep/server"
	"lockstep/server/course"
	"lockstep/server/library"
	"lockstep/server/sandbox"
)

const spareServers = 3

type serveCommand struct {
	Dir  string   `arg:"" optional:"" help:"A folder of Markdown to serve. By default, the built-in course."`
	Addr string   `default:"127.0.0.1:8080" help:"Where to listen. Port 0 picks a free one."`
	Host []string `placeholder:"NAME" help:"A host name to answer to, besides localhost and IP addresses."`
	postgresFlags
}

func (c *serveCommand) Run(ctx context.Context) error {
	scenarios, err := openLibrary(c.Dir)
	if os.IsNotExist(err) {
		return fmt.Errorf("%s is neither a command nor a folder; see lockstep --help", c.Dir)
	} else if err != nil {
		return err
	}
	if len(scenarios.Entries()) == 0 {
		return errNoScenario
	}
	for _, entry := range scenarios.Entries() {
		if entry.Err != nil {
			fmt.Fprintf(os.Stderr, "%s:%v\n", entry.Path, entry.Err)
		}
	}
	arranged := openCourse(scenarios, c.Dir)
	for _, fault := range arranged.Faults {
		fmt.Fprintln(os.Stderr, fault)
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	listenName, _, _ := net.SplitHostPort(c.Addr)
	return c.withPool(ctx, spareServers, func(pool *sandbox.Pool) error {
		fmt.Fprintf(os.Stderr, "Lockstep is running on PostgreSQL %s. Ctrl-C stops it.\n", pool.Version)
		fmt.Println(serverURL(listener))
		return server.New(server.Options{Library: scenarios, Course: arranged, Pool: pool, Hosts: append(c.Host, listenName)}).Serve(ctx, listener)
	})
}

func openCourse(scenarios *library.Library, dir string) *course.Course {
	if dir == "" {
		return course.BuiltIn(scenarios)
	}
	return course.Open(scenarios, dir)
}

func serverURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
