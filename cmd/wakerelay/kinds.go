package main

import (
	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/command"
	"github.com/wakerelay/wakerelay/delivery/desktop"
	"github.com/wakerelay/wakerelay/delivery/intopane"
	"github.com/wakerelay/wakerelay/delivery/openclaw"
	"github.com/wakerelay/wakerelay/delivery/tocsin"
	"github.com/wakerelay/wakerelay/delivery/twilio"
	"github.com/wakerelay/wakerelay/delivery/webhook"
)

// kinds is the one list of the kinds of destination.
func kinds() delivery.Kinds {
	return delivery.Kinds{
		command.Kind(),
		openclaw.Kind(),
		intopane.Kind(),
		desktop.Kind(),
		webhook.Kind(),
		twilio.Kind(),
		tocsin.Kind(),
	}
}
