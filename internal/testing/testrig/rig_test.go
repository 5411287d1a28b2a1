package testrig

import "testing"

func TestBothClientsPlayAScene(t *testing.T) {
	for _, client := range []Client{Current, Old} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			h := NewBareHome(t)
			h.InstallClaude(client)
			pane := h.StartClaude("warden")
			pane.Say("play:ask")
			pane.Choose("One file, no server", "2")
			pane.Await("Going with your choice.")
			if !h.Model().Heard("SQLite") {
				t.Error("the model did not get the answer")
			}
		})
	}
}
