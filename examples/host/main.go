// Command host gives a program a typed tool, a provider and a hook, and runs it
// on the node at FABRIC_SERVER, or at 127.0.0.1:4222.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/host"
)

type item struct {
	SKU string `json:"sku" jsonschema:"the item's stock number"`
}

// A model would write this, given h.Definition() and h.Section().
const code = `
const prices = await Promise.all(["tea", "biscuit"].map(sku => tools.price({sku})));
await notes.add({text: "priced " + prices.length + " items"});
return prices[0] + prices[1];`

func main() {
	conn, err := nats.Connect(os.Getenv("FABRIC_SERVER"), nats.MaxReconnects(-1))
	if err != nil {
		log.Fatal(err)
	}
	price := func(_ context.Context, in item) (int, error) { return 100 * len(in.SKU), nil }
	note := func(_ context.Context, in map[string]string) (int, error) { return fmt.Println(in["text"]) }
	h, err := host.New(conn, host.Config{
		Tools:     []host.Tool{host.Func("price", "Gives an item's price in cents.", price, host.Repeatable())},
		Providers: []host.Provider{{Name: "notes", Actions: []host.Tool{host.Func("add", "Adds a note.", note)}}},
		Hooks: []host.Hook{func(_ context.Context, call host.Call) error {
			if call.Effect && call.Scope["role"] != "editor" {
				return host.Refuse("only editors may change things")
			}
			return nil
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()
	fmt.Println(h.Run(context.Background(), host.Program{Code: code, Scope: map[string]string{"role": "editor"}}).Text)
}
