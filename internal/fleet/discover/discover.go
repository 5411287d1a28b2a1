// Package discover finds agent programs that run in panes. It walks down from the processes of the multiplexers
// that it is told of, so it starts no process of its own until it has found something.
package discover

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// callLimit bounds one call of tmux.
const callLimit = 2 * time.Second

// Place is a multiplexer to look in. Without its Process, a tmux server is asked for that.
type Place struct {
	Server  pane.Server `json:"server"`
	Process proc.ID     `json:"process,omitzero"`
}

// Places are the multiplexers that this process's environment names.
func Places() (places []Place) {
	for _, server := range pane.Servers() {
		place := Place{Server: server}
		if server.Kind == pane.Zellij {
			place.Process = ServerOf(pane.Zellij, os.Getpid())
		}
		places = append(places, place)
	}
	return places
}

// ServerOf is the nearest multiplexer of this kind among a process's ancestors, or zero.
func ServerOf(kind string, pid int) proc.ID {
	for ancestor := range proc.Lineage(pid) {
		if strings.Contains(ancestor.Name, kind) {
			return ancestor.ID
		}
	}
	return proc.ID{}
}

// Client is a running agent program that belongs to no agent.
type Client struct {
	Program     string
	Launch      journal.Launch
	CommandLine []string
	// Name is its WAKERELAY_AGENT.
	Name string
}

// Finder remembers the multiplexers between its searches. It is not safe for concurrent use.
type Finder struct {
	programs program.List
	places   map[pane.Server]*watched
}

type watched struct {
	Place
	// asked is the time of the socket when tmux last said that no server runs. A new server makes a new socket.
	asked time.Time
}

// NewFinder looks nowhere yet.
func NewFinder(programs program.List) *Finder {
	return &Finder{programs: programs, places: map[pane.Server]*watched{}}
}

// Add names further places to look in.
func (f *Finder) Add(places ...Place) {
	for _, place := range places {
		key := place.Server
		key.Program = ""
		if known := f.places[key]; known == nil || place.Process.PID != 0 && place.Process != known.Process && !place.Process.Gone() {
			f.places[key] = &watched{Place: place}
		}
	}
}

// Find lists the clients that are not those of these agents, in the places that it knows and in those of the agents.
func (f *Finder) Find(ctx context.Context, agents []*journal.Agent) (found []Client) {
	s := search{programs: f.programs, known: map[int]bool{}}
	for _, a := range agents {
		living, ref := a.State != wake.StateTerminated, a.Origin.Pane
		if living && ref != nil {
			s.known[ref.PID], s.taken = true, append(s.taken, *ref)
		}
		if living || time.Since(a.Since) < time.Minute && !a.Gone() { // A client outlasts the end of its session for a moment.
			s.known[a.Origin.Process.PID] = true
		}
		if a.Launch.Pane != nil && !a.Rebooted() {
			f.Add(Place{a.Launch.Pane.Server(), a.Launch.Server})
		}
	}
	for _, place := range f.places {
		if !place.runs(ctx) {
			continue
		}
		for _, root := range proc.Children(place.Process.PID) {
			if client, ok := s.inPane(ctx, place.Place, root); ok {
				found = append(found, client)
			}
		}
	}
	return found
}

func (w *watched) runs(ctx context.Context) bool {
	if _, running := w.Process.Look(); running || w.Server.Kind != pane.Tmux {
		return running
	}
	socket, err := os.Stat(w.Server.Socket)
	if err != nil || socket.ModTime().Equal(w.asked) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	panes, _ := w.Server.Panes(ctx)
	if len(panes) == 0 {
		if ctx.Err() == nil && time.Since(socket.ModTime()) > callLimit { // A server that is starting has no pane yet.
			w.asked = socket.ModTime()
		}
		return false
	}
	server, running := proc.Lookup(panes[0].ServerPID)
	w.Process = server.ID
	return running
}

type search struct {
	programs program.List
	// known are the processes of agents and of their panes, and taken are those panes.
	known map[int]bool
	taken []pane.Ref
}

func (s search) inPane(ctx context.Context, place Place, root int) (client Client, ok bool) {
	const deepest = 4
	process, adapter, ok := s.below(root, deepest)
	if !ok {
		return client, false
	}
	commandLine, env := proc.CommandLine(process.PID)
	invocation, isAgent := adapter.Launch.Invocation(commandLine)
	if !isAgent || slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(launch.Getenv(env, "WAKERELAY_OFF"))) {
		return client, false
	}
	ref, ok := paneOf(ctx, place.Server, root, env)
	return Client{
		Program: adapter.Name, CommandLine: commandLine, Name: launch.Getenv(env, "WAKERELAY_AGENT"),
		Launch: Describe(process.ID, &ref, invocation),
	}, ok && !slices.ContainsFunc(s.taken, ref.Same)
}

// below finds the outermost client that has the terminal.
func (s search) below(pid, depth int) (proc.Info, program.Adapter, bool) {
	if s.known[pid] || depth < 0 {
		return proc.Info{}, program.Adapter{}, false
	}
	process, _ := proc.Lookup(pid)
	for _, adapter := range s.programs {
		if process.Foreground && adapter.Launch != nil && adapter.Events.IsClient(process) {
			return process, adapter, true
		}
	}
	for _, child := range proc.Children(pid) {
		if process, adapter, found := s.below(child, depth-1); found {
			return process, adapter, true
		}
	}
	return proc.Info{}, program.Adapter{}, false
}

func paneOf(ctx context.Context, server pane.Server, root int, env []string) (pane.Ref, bool) {
	if server.Kind == pane.Zellij {
		id := strings.TrimPrefix(launch.Getenv(env, "ZELLIJ_PANE_ID"), "terminal_")
		return pane.Ref{Kind: server.Kind, Program: server.Program, Socket: server.Socket, Session: server.Session, ID: "terminal_" + id}, id != ""
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	panes, _ := server.Panes(ctx)
	if at := slices.IndexFunc(panes, func(ref pane.Ref) bool { return ref.PID == root }); at >= 0 {
		return panes[at], true
	}
	return pane.Ref{}, false
}

// Describe is the Launch of a running client.
func Describe(process proc.ID, ref *pane.Ref, invocation program.Invocation) journal.Launch {
	described := journal.Launch{
		Process: process, Boot: proc.Boot(), Pane: ref, Folder: proc.Folder(process.PID),
		Executable: invocation.Executable, Args: invocation.Args, LeftOut: invocation.LeftOut,
	}
	if ref != nil {
		described.Server = ServerOf(ref.Kind, process.PID)
	}
	return described
}
