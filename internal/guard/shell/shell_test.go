package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// Each script calls show once.
var scripts = []string{
	`show a\ b "c\d\"\$" 'e\' $'f\tg\'\x41' "" h{1,2{a,b}}`,
	"show a\\\nb \"c\\\nd\"",
	`a="1  2"; b=($a "$a"); show $a "$a" "${b[@]}" x"$a" ${c:-d} "${a:-e}"`,
	`a="1 2 "; e=; show x$a/y $e$e $e"" ${a}"b c"$(echo d e)`,
	`a=1; (a=2); echo | a=3; a+=4; declare b=$a; show $b`,
	`f() { show "$2" "$@"; }; f a "b c"`,
	"a=1; show \"$(cat <<E\n$a \\$a \\\" \\`\nE\n)\" \"$(cat <<'E'\n$a \\$a\nE\n)\"",
	"show \"$(cat <<-E\n\ta\n\t b\n\tE\n)\"",
	`show "$(printf -- '%s-%s%%\n' a b c)" "$(echo -ne 'a\tb'; echo c)" "$(cat <<< a | tee)"`,
	`echo a > f; echo b >> f; cp f g; show "$(cat g)" "$(cat < f 2>&1)"`,
	`mkdir d; cd d; echo a > f; cd ..; mv d/f .; cd d; cd - > /dev/null; show "$(cat f)"`,
	`eval 'show "a b"' c`,
	`echo 'show "$PWD" $(pwd)' > s; . ./s`,
}

func TestArgumentsAreThoseThatBashPasses(t *testing.T) {
	for _, source := range scripts {
		bash := exec.Command(testrig.Need(t, "bash"), "-c", `show() { printf '%s\0' "$@"; }; `+source)
		bash.Dir = t.TempDir()
		bash.Env = []string{"PATH=/usr/bin:/bin", "PWD=" + bash.Dir}
		script := Parse(source, bash.Dir, nil)
		out, err := bash.Output()
		want := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
		at := slices.IndexFunc(script.Commands, func(c *Command) bool { return c.Name == "show" })
		if err != nil || script.Err != nil || at < 0 {
			t.Fatalf("%s: %v, %+v", source, err, script)
		}
		if got := script.Commands[at].Args; !slices.Equal(got, want) {
			t.Errorf("%s\ngot  %q\nwant %q", source, got, want)
		}
	}
}

func TestWhatOnlyRunningTellsIsMarked(t *testing.T) {
	script := Parse("a=1; show x$b ${#a} ${a%1} $((a)) {1..3} \"`b`\" $(printf %d 1)", "/", nil)
	args := script.Commands[len(script.Commands)-1].Args
	if got := Show(strings.Join(args, " ")); got != "x… … … … … … …" || slices.ContainsFunc(args, Known) || !script.HasBackticks {
		t.Error(got)
	}
}

func TestOptions(t *testing.T) {
	options := ParseOptions(strings.Fields("a -qm one --mess=two -Skey --quiet --no-qu --al -x - -- -m"), "m,message= q,quiet S,sign? all allow")
	if !slices.Equal(options.Values("message"), []string{"one", "two"}) || options.Value("sign") != "key" ||
		options.Has("quiet", "all", "allow") || !options.Has("x") || !slices.Equal(options.Operands, []string{"a", "-", "-m"}) {
		t.Errorf("%+v", options)
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range scripts {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, command := range Parse(source, "/nowhere", nil).Commands {
			if options := ParseOptions(command.Args, "m,message= S,sign? q"); len(options.Operands) > len(command.Args) {
				t.Errorf("%q gave %+v", command.Args, options)
			}
		}
	})
}
