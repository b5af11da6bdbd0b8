package section_test

import (
	"fmt"
	"log"

	"github.com/fabricfleet/fabric/section"
)

func ExampleCatalog_Search() {
	catalog, err := section.NewCatalog([]section.Tool{{
		Name:        "look-up",
		Description: "Find a customer.",
		InputSchema: []byte(`{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`),
	}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	text, _ := catalog.Describe(catalog.Search("customers", 8)[0].Name)
	fmt.Println(text)
	// Output:
	// Find a customer.
	//
	// declare const tools: {
	//   look_up(args: { id: string; }): Promise<string>;
	// };
}
