// Command payments shows a payment that survives the death of its host.
//
// With -die, the host exits after the bank has taken the money and before the
// node hears of it. Run again without, it is asked to recover that call, gets
// the same receipt by the call's idempotency key, and the program goes on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/fabricfleet/fabric/host"
)

const code = `
const receipt = await tools.charge({cents: 4200});
return await tools.ship({paidCents: receipt.cents});`

type payment struct {
	Cents int `json:"cents"`
}

type shipment struct {
	PaidCents int `json:"paidCents"`
}

func main() {
	order := flag.String("order", "order-17", "the run's ID")
	records := flag.String("bank", "bank", "the directory of the bank's records")
	die := flag.Bool("die", false, "exit in the middle of the payment")
	flag.Parse()
	if err := run(*order, bank(*records), *die); err != nil {
		log.Fatal(err)
	}
}

func run(order string, bank bank, die bool) error {
	charge := func(ctx context.Context, in payment) (receipt, error) {
		charged, err := bank.charge(host.CallFrom(ctx).Key, in.Cents)
		if err != nil { // The money may have moved, so this is no plain failure.
			log.Print(err)
			return receipt{}, host.ErrInterrupted
		}
		if die {
			fmt.Println("charged, and dying before the answer")
			os.Exit(3)
		}
		return charged, nil
	}
	ship := func(_ context.Context, in shipment) (string, error) {
		return fmt.Sprintf("shipped, with %d cents paid", in.PaidCents), nil
	}

	conn, err := nats.Connect(os.Getenv("FABRIC_SERVER"), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	h, err := host.New(conn, host.Config{
		Tools: []host.Tool{
			// The bank deduplicates by key, so recovery is the same request again.
			// That is right whether or not the lost host got as far as the bank.
			host.Func("charge", "Charges the customer's card.", charge, host.RecoverWith(charge)),
			host.Func("ship", "Ships the order.", ship),
		},
		OnError: func(err error, _ host.ErrorInfo) { log.Print(err) },
	})
	if err != nil {
		return err
	}
	defer h.Close()

	// The ID comes from the order, so a restarted host finds the same run.
	result := h.Run(context.Background(), host.Program{ID: order, Code: code})
	if result.IsError() {
		return errors.New(result.Text)
	}
	fmt.Println(result.Text)
	return nil
}
