// Command agent is an agent loop that hands Fabric's tool and prompt section to
// the Anthropic SDK. With "fabric node" running and ANTHROPIC_API_KEY set:
//
//	go run . "Bring every item up to 20 units."
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/host"
)

func main() {
	server := flag.String("server", nats.DefaultURL, "the fleet's NATS `URL`")
	model := flag.String("model", anthropic.ModelClaudeSonnet5_5, "the model's `name`")
	flag.Parse()
	if err := run(*server, *model, strings.Join(flag.Args(), " ")); err != nil {
		log.Fatal(err)
	}
}

func run(server, model, task string) error {
	if task == "" {
		return errors.New("give the task as an argument")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	conn, err := nats.Connect(server, nats.MaxReconnects(-1))
	if err != nil {
		return fmt.Errorf(`%w; start a node with "fabric node"`, err)
	}
	defer conn.Close()
	fabric, err := host.New(conn, host.Config{Tools: newStock().tools()})
	if err != nil {
		return err
	}
	defer fabric.Close()

	answer, err := (&agent{client: anthropic.NewClient(), model: model, fabric: fabric}).answer(ctx, task)
	if err == nil {
		fmt.Println(answer)
	}
	return err
}
