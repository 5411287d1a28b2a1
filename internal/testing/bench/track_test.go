// Package bench measures the programs in bin/ as whole processes. `make bench` runs it.
package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// track is a user whose wakes go to a webhook on loopback.
type track struct {
	*testrig.Home
	b        *testing.B
	arrivals chan arrival
	times    map[string][]time.Duration
}

type arrival struct {
	at time.Time
	wake.Wake
}

func newTrack(b *testing.B, config string) *track {
	t := &track{Home: testrig.NewBareHome(b), b: b, arrivals: make(chan arrival, 1<<15), times: map[string][]time.Duration{}}
	t.Setenv("PATH", t.Path+":"+testrig.Root()+"/bin:/usr/bin:/bin")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", t.Path+"/", "./testdata/empty", "./testdata/floor", "./testdata/peak")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got := arrival{at: time.Now()}
		if err := json.NewDecoder(r.Body).Decode(&got.Wake); err != nil {
			b.Error(err)
		}
		t.arrivals <- got
	}))
	b.Cleanup(server.Close)
	t.Config(config + fmt.Sprintf("[destinations.web]\ntype = \"webhook\"\npreset = \"custom\"\nformat = \"json\"\nrate_limit = 0\nurl = %q\n", server.URL) +
		"[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n")
	return t
}

// run times a program and its arguments. It uses no shell, whose start would be in both terms of a ratio and flatter it.
func (t *track) run(name, line, stdin string, env ...string) (began time.Time) {
	argv := strings.Fields(line)
	if !filepath.IsAbs(argv[0]) {
		found, err := launch.LookPath(t.Env, argv[0])
		if err != nil {
			t.b.Fatal(err)
		}
		argv[0] = found
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdin = append(slices.Clone(t.Env), env...), t.Project, strings.NewReader(stdin)
	began = time.Now()
	output, err := cmd.CombinedOutput()
	t.note(name, time.Since(began))
	if err != nil {
		t.b.Fatalf("%s: %v: %s", line, err, output)
	}
	return began
}

func (t *track) note(name string, took time.Duration) { t.times[name] = append(t.times[name], took) }

func (t *track) arrival() arrival {
	select {
	case got := <-t.arrivals:
		return got
	case <-time.After(testrig.Patience):
		t.b.Fatal("a wake did not arrive")
		return arrival{}
	}
}

// rest lets the relay finish with the last event, which would otherwise slow whatever is timed next.
func (t *track) rest() {
	testrig.Eventually(t.b, "an empty spool", func() bool {
		left, _ := os.ReadDir(t.Dirs.Spool())
		return len(left) == 0
	})
	time.Sleep(3 * time.Millisecond)
}

func (t *track) percentile(name string, percent int) float64 {
	sorted := slices.Sorted(slices.Values(t.times[name]))
	return float64(sorted[(len(sorted)-1)*percent/100]) / float64(time.Millisecond)
}

// reportRatios gives each median as a multiple of the yardstick's.
func (t *track) reportRatios(yardstick string, names ...string) {
	t.b.ReportMetric(0, "ns/op")
	t.b.ReportMetric(t.percentile(yardstick, 50), yardstick+"-ms")
	for _, name := range names {
		if len(t.times[name]) > 0 {
			t.b.ReportMetric(t.percentile(name, 50)/t.percentile(yardstick, 50), name+"/"+yardstick)
		}
	}
}
