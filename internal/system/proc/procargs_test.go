package proc

import (
	"encoding/binary"
	"slices"
	"testing"
)

func TestMacOSProcessIsNamedAsItWasCalled(t *testing.T) {
	for _, test := range []struct {
		count            uint32
		args, file, want string
	}{
		{2, "claude\x00--resume", "2.1.233", "claude"},
		{3, "/Users/a b/.local/bin/claude\x00\x00-p", "claude.exe", "claude"},
		{1, "/opt/bin/claude.exe", "claude.exe", "claude"},
		{1, "-zsh", "zsh", "zsh"},
	} {
		data := append(binary.NativeEndian.AppendUint32(nil, test.count), "/real/"+test.file+"\x00\x00\x00"+test.args+"\x00A=1\x00B=2\x00\x00"...)
		args, environment := parseProcargs(data)
		if got := calledAs(args, test.file); got != test.want || len(args) != int(test.count) || !slices.Equal(environment, []string{"A=1", "B=2"}) {
			t.Errorf("%q is named %q, with %q and %q", test.args, got, args, environment)
		}
	}
	// The kernel refuses to show the arguments of another user's process.
	if args, _ := parseProcargs(nil); calledAs(args, "login") != "login" {
		t.Errorf("no data gives %q", args)
	}
}
