PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS = -s -w -X github.com/wakerelay/wakerelay/internal/install.Version=$(VERSION)

.PHONY: build test

build:
	go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/wakerelay
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/wakerelay-hook

test:
	go test ./...
