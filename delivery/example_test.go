package delivery_test

import (
	"context"
	"fmt"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// printer is a whole kind of destination. It serves as its own config type.
type printer struct {
	Prefix string `toml:"prefix"`
}

func (p *printer) Check(report *registry.Report) {
	if p.Prefix == "" {
		report.Add("prefix", "say what each line starts with")
	}
}

func (p *printer) New(delivery.Setup) delivery.Destination { return p }

func (*printer) Traits() delivery.Traits { return delivery.Traits{} }

func (p *printer) Deliver(_ context.Context, m delivery.Message) delivery.Result {
	fmt.Println(p.Prefix, m.Wake.Response)
	return delivery.Result{Outcome: delivery.Done}
}

// This writes a kind of destination, configures one, and delivers a wake to it.
func Example() {
	kinds := delivery.Kinds{{Type: "printer", NewConfig: func() delivery.Config { return new(printer) }}}

	_, err := kinds.Parse("config.toml", []byte("[destinations.desk]\ntype = 'printer'\nprefx = '>'"))
	fmt.Println(err)

	config, _ := kinds.Parse("config.toml", []byte("[destinations.desk]\ntype = 'printer'\nprefix = '>'"))
	desk := delivery.New(delivery.Setup{Name: "desk", Destination: config.Destinations["desk"], Config: config})
	result := desk.Deliver(context.Background(), delivery.Message{Wake: wake.Wake{Response: "The tests pass."}})
	fmt.Println(result.Outcome == delivery.Done)
	// Output:
	// config.toml:1: destinations.desk.prefix: say what each line starts with
	// config.toml:3: destinations.desk.prefx: unknown key; did you mean "prefix"?
	// > The tests pass.
	// true
}
