// Package pane identifies, captures and types into the tmux or zellij pane of an agent.
// It knows nothing of what any program draws there. FromEnv gives a Ref, whose methods do the rest.
package pane

// The multiplexers.
const (
	Tmux   = "tmux"
	Zellij = "zellij"
)

// Ref names one pane, well enough to find it again from another process. It is stored with each event.
type Ref struct {
	Kind string `json:"kind"`
	// Program is the multiplexer's path as the agent's PATH gives it; the relay's PATH may differ.
	Program string `json:"program"`
	// Socket is tmux's socket, or the folder of zellij's.
	Socket string `json:"socket"`
	// ServerPID tells a restarted tmux server, which reuses pane ids, from the one that held the agent.
	ServerPID int    `json:"server_pid,omitempty"`
	Session   string `json:"session"`
	ID        string `json:"id"`
	TTY       string `json:"tty,omitempty"`
	// Window is the name of the tmux window, as of the last capture.
	Window string `json:"window,omitempty"`
	// PID is the process that the multiplexer started in the pane.
	PID int `json:"pid,omitempty"`
}

// Same is true for two references to one pane, even if its session was renamed between them.
func (r Ref) Same(other Ref) bool {
	return r.Kind == other.Kind && r.Socket == other.Socket && r.ServerPID == other.ServerPID && r.ID == other.ID &&
		(r.Kind == Tmux || r.Session == other.Session)
}
