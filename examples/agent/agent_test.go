package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/fabricfleet/fabric/cluster"
	"github.com/fabricfleet/fabric/host"
	"github.com/fabricfleet/fabric/internal/testkit/natstest"
)

const topUp = `const units = await tools.count_stock({});
const low = Object.keys(units).filter((item) => units[item] < 20);
return (await Promise.all(low.map((item) => tools.restock({ item, units: 20 - units[item] })))).join("; ");`

// script is what each request to the model must hold, and the model's reply.
var script = []struct {
	holds []string
	reply string
}{
	{[]string{`"name":"fabric_exec"`, `"required":["code"]`, "Order more of an item.", "Top up."}, toolUse("use-1", "return tools.count_stok({})")},
	{[]string{`"tool_use_id":"use-1"`, `"is_error":true`, "Error (runtime)"}, toolUse("use-2", topUp)},
	{[]string{`"tool_use_id":"use-2"`, "cups: now 20; filters: now 20"}, `{"type":"text","text":"All topped up."}`},
}

func toolUse(id, code string) string {
	input, _ := json.Marshal(host.Program{Code: code})
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"fabric_exec","input":%s}`, id, input)
}

func scriptedModel(t *testing.T) anthropic.Client {
	var turns atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn := script[int(turns.Add(1)-1)%len(script)]
		body, _ := io.ReadAll(r.Body)
		for _, part := range turn.holds {
			if !strings.Contains(string(body), part) {
				t.Errorf("the request lacks %s: %s", part, body)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"m","type":"message","role":"assistant","content":[%s]}`, turn.reply)
	}))
	t.Cleanup(server.Close)
	return anthropic.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("none"), option.WithHTTPClient(server.Client()), option.WithMaxRetries(0))
}

func TestTheModelMendsItsProgramAndAReplayedConversationRepeatsNoEffect(t *testing.T) {
	conn := natstest.Connect(t, natstest.Server(t))
	node, err := cluster.Start(t.Context(), cluster.Config{Conn: conn})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	shelves := newStock()
	fabric, err := host.New(conn, host.Config{Tools: shelves.tools()})
	if err != nil {
		t.Fatal(err)
	}
	defer fabric.Close()

	a := &agent{client: scriptedModel(t), model: "scripted", fabric: fabric}
	for range 2 {
		if answer, err := a.answer(t.Context(), "Top up."); answer != "All topped up." || err != nil {
			t.Fatalf("got %q, %v", answer, err)
		}
		if want := map[string]int{"beans": 40, "cups": 20, "filters": 20}; !maps.Equal(shelves.units, want) {
			t.Fatalf("the stock is %v, want %v", shelves.units, want)
		}
	}
}
