//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// concurrency is each receiver's, and so the most deliveries to it that one kill can cut short.
const concurrency = 8

// pickTrouble is what the receivers do to a wake on its first attempt. It is written in the wake, so that the seed decides it.
func pickTrouble(random *rand.Rand) string {
	switch roll := random.IntN(100); {
	case roll < 1:
		return " hangs"
	case roll < 2:
		return " throttles"
	case roll < 5:
		return " fails"
	}
	return ""
}

// receivers are a webhook and a command.
type receivers struct {
	mutex    sync.Mutex
	arrived  map[string][]arrival
	ids      map[string]map[string]string
	troubled map[string]string
	// The command appends to inbox, of which read bytes have been taken in.
	inbox string
	read  int64
}

// startReceivers returns their part of the config.
func (s *soak) startReceivers() string {
	s.arrived, s.troubled = map[string][]arrival{"web": nil, "command": nil}, map[string]string{}
	s.ids = map[string]map[string]string{"web": {}, "command": {}}
	server := httptest.NewServer(http.HandlerFunc(s.receive))
	s.T.Cleanup(server.Close)
	s.inbox = s.Write(s.Root+"/inbox", "")
	s.Write(s.killsFile(), "0\n")
	script := s.Script("receiver", fmt.Sprintf(`read -r wake
case $wake in
*' hangs"'*) mkdir %[1]s/tried-$1 2>/dev/null && exec sleep 7 ;;
*' fails"'*) mkdir %[1]s/tried-$1 2>/dev/null && exit 1 ;;
esac
read -r kills <%[2]s
printf '%%s %%s\n' "$kills" "$wake" >>%[3]s`, s.Root, s.killsFile(), s.inbox))
	common := fmt.Sprintf("format = \"json\"\ntimeout = \"5s\"\nrate_limit = 0\nconcurrency = %d\n", concurrency)
	return fmt.Sprintf("[destinations.web]\ntype = \"webhook\"\npreset = \"custom\"\nurl = %q\n", server.URL) + common +
		fmt.Sprintf("[destinations.command]\ntype = \"command\"\ncommand = [%q, \"{id}\"]\n", script) + common
}

func (s *soak) receive(response http.ResponseWriter, request *http.Request) {
	var w wake.Wake
	if body, err := io.ReadAll(request.Body); err != nil || json.Unmarshal(body, &w) != nil {
		response.WriteHeader(http.StatusBadRequest)
		return
	}
	switch s.admit(w) {
	case "hangs":
		<-request.Context().Done()
	case "throttles":
		response.Header().Set("Retry-After", "1")
		response.WriteHeader(http.StatusTooManyRequests)
	case "fails":
		response.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (s *soak) admit(w wake.Wake) (trouble string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if words := strings.Fields(w.Response); len(words) == 4 && s.troubled[w.ID] == "" {
		s.troubled[w.ID] = words[3]
		return words[3]
	}
	s.accept("web", w, int(s.killsBegun.Load()))
	return ""
}

func (r *receivers) accept(receiver string, w wake.Wake, kills int) {
	if labelOf(w) == "" {
		return
	}
	r.arrived[receiver] = append(r.arrived[receiver], arrival{w.ID, labelOf(w), kills})
	r.ids[receiver][labelOf(w)] = w.ID
}

// everywhere is a wake's id once both receivers have it.
func (s *soak) everywhere(label string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file, err := os.Open(s.inbox)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	news, _ := io.ReadAll(io.NewSectionReader(file, s.read, 1<<40))
	for line := range strings.Lines(string(news)) {
		if strings.HasSuffix(line, "\n") {
			count, body, _ := strings.Cut(line, " ")
			kills, _ := strconv.Atoi(count)
			s.accept("command", testrig.Decode[wake.Wake](s.Home, body), kills)
			s.read += int64(len(line))
		}
	}
	if s.ids["web"][label] == "" {
		return ""
	}
	return s.ids["command"][label]
}
