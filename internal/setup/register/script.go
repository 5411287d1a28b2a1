package register

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
)

// scriptHead begins every script that wakerelay writes. The hook's path and arguments follow it, as a JSON list.
const scriptHead = "// Written by `wakerelay register-hooks`, which may replace or remove this file.\nconst hook = "

// scriptChange is how Changes names a script, which has no events of its own.
const scriptChange = "the plugin"

// script is a file that is wakerelay's alone. Without text there is no file.
type script struct {
	text []byte
	argv []string
}

func parseScript(data []byte) (*script, error) {
	s := &script{text: data}
	rest, own := strings.CutPrefix(s.normal(), scriptHead)
	if len(bytes.TrimSpace(data)) > 0 && (!own || json.NewDecoder(strings.NewReader(rest)).Decode(&s.argv) != nil || len(s.argv) == 0) {
		return nil, errors.New("wakerelay did not write this file: move it away")
	}
	return s, nil
}

// normal is the text as it was written, whatever an editor or git has done to it since.
func (s *script) normal() string {
	return strings.ReplaceAll(strings.TrimPrefix(string(s.text), byteOrderMark), "\r\n", "\n")
}

func (s *script) bytes() []byte { return s.text }

func (s *script) emptied() filled { return nil }

func (s *script) Programs() []string { return s.argv[:min(len(s.argv), 1)] }

func (s *script) Review(program.Setup) program.Review { return program.Review{} }

func (s *script) Register(target Target) (Changes, error) {
	changes := Changes{Added: []string{scriptChange}}
	var earlier []string
	if len(s.argv) > 0 {
		changes, earlier = Changes{Updated: []string{scriptChange}}, s.argv[1:]
	}
	s.argv = append([]string{target.Hook}, target.flags(earlier)...)
	list, err := json.Marshal(s.argv)
	text := scriptHead + string(list) + ";\n\n" + target.Script
	if err != nil || text == s.normal() {
		return Changes{}, err
	}
	s.text = []byte(text)
	return changes, nil
}

func (s *script) Remove() Changes {
	if len(s.argv) == 0 {
		return Changes{}
	}
	*s = script{}
	return Changes{Removed: []string{scriptChange}}
}
