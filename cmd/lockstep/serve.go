package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"lockstep/server/httpd"
	"lockstep/server/postgres/sandbox"
)

type serveCommand struct {
	Dir             string         `arg:"" optional:"" help:"A folder of Markdown to serve. By default, the built-in course."`
	Watch           bool           `default:"true" negatable:"" help:"Reload the folder's pages on save, and list faults in them."`
	Addr            string         `default:"127.0.0.1:8080" help:"Where to listen. Port 0 picks a free one."`
	AttachAddr      string         `default:"127.0.0.1:0" help:"Where visitors' own clients connect, from the first time that one asks."`
	Host            []string       `placeholder:"NAME" help:"A host name to answer to, besides localhost and IP addresses."`
	Origin          []httpd.Origin `placeholder:"URL" help:"Another site that may frame pages and open sockets, as https://a.example."`
	Data            string         `placeholder:"DIR" help:"Where rooms are kept. By default, lockstep in your user's configuration folder."`
	PublicURL       string         `placeholder:"URL" help:"This server's address in a room's link. By default, one of this machine's."`
	MaxSandboxes    int            `default:"${sandboxes}" help:"How many runs there may be at once. Further visitors wait in line."`
	MaxPerClient    int            `default:"${sandboxes_per_client}" help:"How many runs one network address may have."`
	MaxSearchOrders int            `default:"${search_orders}" help:"How many orders a search may run, whatever its file sets."`
	Idle            time.Duration  `default:"${idle}" help:"How long an unused run keeps its sandbox."`
	operatingFlags
	postgresFlags
}

var serveDefaults = kong.Vars{
	"sandboxes":            strconv.Itoa(httpd.DefaultLimits.Sandboxes),
	"sandboxes_per_client": strconv.Itoa(httpd.DefaultLimits.SandboxesPerClient),
	"search_orders":        strconv.Itoa(httpd.DefaultLimits.SearchOrders),
	"idle":                 httpd.DefaultLimits.Idle.String(),
}

func (c *serveCommand) Validate() error {
	if c.MaxSandboxes < 1 || c.MaxPerClient < 1 || c.Idle <= 0 {
		return errors.New("--max-sandboxes, --max-per-client and --idle must be more than zero")
	}
	if c.MaxSearchOrders < 1 {
		return errors.New("--max-search-orders must be more than zero")
	}
	if _, err := net.ResolveTCPAddr("tcp", c.AttachAddr); err != nil {
		return fmt.Errorf("--attach-addr must be a host and a port, such as 0.0.0.0:5433: %w", err)
	}
	if c.Drain < 0 {
		return errors.New("--drain cannot be less than zero")
	}
	address, err := url.Parse(c.PublicURL)
	if c.PublicURL != "" && (err != nil || address.Host == "" || !strings.HasPrefix(address.Scheme, "http")) {
		return errors.New("--public-url must be a whole address, such as https://lockstep.example.org")
	}
	return nil
}

func (c *serveCommand) roomFolder() string {
	if c.Data != "" {
		return filepath.Join(c.Data, "rooms")
	}
	// A user without a home can still serve lessons; opening a room then names --data.
	configuration, _ := os.UserConfigDir()
	return filepath.Join(cmp.Or(configuration, os.DevNull), "lockstep", "rooms")
}

func (c *serveCommand) Run(ctx context.Context) error {
	c.startLog()
	contents, watcher, err := c.open()
	if os.IsNotExist(err) {
		return fmt.Errorf("%s is neither a command nor a folder; see lockstep --help", c.Dir)
	} else if err != nil {
		return err
	}
	printed := printNewFaults(contents, nil)
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	defer listener.Close()
	scrapers, err := c.listenForMetrics(ctx)
	if err != nil {
		return err
	}
	listenName, _, _ := net.SplitHostPort(c.Addr)
	publicURL := cmp.Or(strings.TrimSuffix(c.PublicURL, "/"), networkURL(listener))
	public, _ := url.Parse(publicURL)
	options := httpd.Options{
		Contents: contents, Hosts: append(c.Host, listenName, cmp.Or(public.Hostname(), listenName)),
		Base: c.BasePath, Proxies: c.TrustedProxy, Log: slog.Default(),
		Limits:     httpd.Limits{Sandboxes: c.MaxSandboxes, SandboxesPerClient: c.MaxPerClient, Idle: c.Idle, SearchOrders: c.MaxSearchOrders},
		RoomFolder: c.roomFolder(), PublicURL: publicURL, AttachAddr: c.AttachAddr, Origins: c.Origin,
	}
	warnings := readMachine().fit(&options.Limits)
	fitted := options.Limits.Sandboxes
	spares := fitVisitors(&options.Limits, sandbox.FreeSegments())
	return c.withVisitorsPool(ctx, spares, func(pool *sandbox.Pool) error {
		c.announce(cmp.Or(networkURL(listener), localURL(listener))+string(c.BasePath), pool.Version)
		for _, each := range warnings {
			slog.Warn(each.message, each.values...)
		}
		if options.Limits.Sandboxes < fitted {
			slog.Warn("this system has few shared memory segments, so visitors wait in line sooner", "max_sandboxes", options.Limits.Sandboxes)
		}
		options.Pool = pool
		site := httpd.New(options)
		defer followSaves(ctx, watcher, printed, site)()
		return c.operate(ctx, site, listener, scrapers)
	})
}
