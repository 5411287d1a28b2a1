PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS = -s -w -X github.com/wakerelay/wakerelay/internal/system/install.Version=$(VERSION)
BIN = bin
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
export PREFIX DESTDIR

.PHONY: build generate share quick test race demo bench cover install uninstall dist

build:
	go build -trimpath -ldflags '$(LDFLAGS)' -o '$(BIN)/' ./cmd/wakerelay ./cmd/wakerelay-hub
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o '$(BIN)/' ./cmd/wakerelay-hook

# The hook's JSON code. easyjson adds an unused import of its own root package, which would bring in net/http.
# It stays at v0.7.1, because the buffer package of later versions imports net.
generate:
	for source in internal/storage/session/state internal/storage/spool/event; do \
		go tool easyjson -no_std_marshalers $$source.go && \
		grep -v -e 'mailru/easyjson"' -e '_ easyjson.Marshaler' $${source}_easyjson.go >$$source.tmp && \
		mv $$source.tmp $${source}_easyjson.go || exit 1; \
	done

# Tests run the built programs, which Go's test cache cannot see. With -trimpath they share the build's cache.
# Tests with real agents mostly wait, so more of them run at once than a small machine has cores.
GOTEST = go test -trimpath -count=1 -parallel 4 -timeout 25m $(TESTFLAGS)
test:
	$(GOTEST) ./...

quick:
	$(GOTEST) -short ./...

# `make test TESTFLAGS=-race` covers the code inside each test. This builds the relay itself with the race detector,
# and runs the tests in which most of its parts work at once.
race:
	WAKERELAY_TEST_RACE=1 $(GOTEST) ./internal/testing/e2e ./internal/testing/hosts \
		-run 'TestAScriptedOrchestratorLeadsThreeAgents|TestAnOrchestratorInAPane|TestOnlyTheEndOfTheWholeServer|TestTheOwnerDecides'

demo: build
	@sh testdata/demo.sh '$(BIN)'

# All that is installed beside the programs: manuals, completions, service units, the plugin and the docs.
share:
	rm -rf share
	go run -trimpath -ldflags '$(LDFLAGS)' ./packaging/manuals share
	mkdir -p share/systemd/user share/wakerelay
	cp packaging/wakerelay.service packaging/wakerelay-hub.service share/systemd/user/
	cp -R packaging/wakerelay.plist .claude-plugin plugin docs share/wakerelay/

install: build share
	sh packaging/install.sh --from .

uninstall:
	sh packaging/install.sh --uninstall

dist: share
	sh packaging/dist.sh '$(VERSION)' $(PLATFORMS)

# The fault test at full length. SEED repeats a run's choices.
.PHONY: soak
soak:
	go test -count=1 -timeout 60m -v -run '^TestSoak$$' ./internal/testing/faults -args -lasts 2m -events 10000 -agents 50 -seed $(or $(SEED),$(shell date +%s))
	go test -count=1 -timeout 60m -v -run '^TestSoakAcrossHosts$$' -exec 'unshare --map-root-user --net' ./internal/testing/faults \
		-args -lasts 3m -namespaces -events 6000 -agents 60 -seed $(or $(SEED),$(shell date +%s))

# Go fuzzes one target at a time. FUZZ narrows the targets by name, and PACKAGES by folder. Left alone, shrinking a new input would use up the time.
FUZZTIME ?= 20s
FUZZ ?= .
PACKAGES ?= ./...
.PHONY: fuzz
fuzz:
	for package in $$(go list $(PACKAGES)); do \
		listed=$$(go test -trimpath -list '^Fuzz' $$package) || exit 1; \
		for target in $$(echo "$$listed" | grep '^Fuzz' | grep -E '$(FUZZ)'); do \
			echo "$$target"; \
			go test -trimpath -run NONE -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(TESTFLAGS) $$package || exit 1; \
		done; \
	done

# COMPARE is another hook's command line, to time on the same events. BENCH=Hook leaves out the slow part.
ROUNDS ?= 300
BENCH ?= Hook Hosts Scale
export COMPARE
bench: build
	$(if $(filter Hook,$(BENCH)),go test ./internal/testing/bench -run NONE -bench Hook -benchtime $(ROUNDS)x -timeout 1h)
	$(if $(filter Hosts,$(BENCH)),go test ./internal/testing/bench -run NONE -bench '^BenchmarkHosts' -benchtime $(ROUNDS)x -timeout 1h)
	$(if $(filter Scale,$(BENCH)),go test ./internal/testing/bench -run NONE -bench Scale -benchtime 1x -timeout 1h)

# Counts the built programs' runs with the tests' own. The test rigs are no part of the product.
cover:
	rm -rf cover && mkdir -p cover/data
	WAKERELAY_TEST_COVER='$(CURDIR)/cover/data' go test -trimpath -count=1 -coverpkg=./... ./... -args -test.gocoverdir='$(CURDIR)/cover/data' \
		>cover/tests.txt || { cat cover/tests.txt; exit 1; }
	go tool covdata textfmt -i cover/data -o cover/all.txt
	grep -v -e /testrig/ -e /remotetest/ cover/all.txt >cover/profile.txt
	go tool cover -func cover/profile.txt | awk 'END { print; exit $$3 + 0 < 85 }'
