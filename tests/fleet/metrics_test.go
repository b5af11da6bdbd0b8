package fleet

import (
	"context"
	"testing"

	"github.com/fabricfleet/fabric/events"
	"github.com/fabricfleet/fabric/host"
)

// labelled returns the labelled counters, each by its name and its label's value.
func (n *node) labelled() map[string]float64 {
	series := map[string]float64{}
	families, _ := n.metrics.Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				series[family.GetName()+" "+label.GetValue()] = metric.GetCounter().GetValue()
			}
		}
	}
	return series
}

// A rate over a series that appears with its first count would miss that count.
func TestLabelledCountersStartAtZero(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	n := f.node()
	fresh := n.labelled()
	for name, values := range map[string][]string{
		"fabric_runs_ended_total": {
			string(events.StatusOK), string(events.StatusError), string(events.StatusInterrupted),
			string(events.StatusRefused), string(events.StatusCancelled), string(events.StatusInternal),
		},
		"fabric_runs_resumed_total": {string(events.ResumeTakeover), string(events.ResumeHandover), string(events.ResumeCrash), "wake"},
		"fabric_runs_parked_total":  {string(events.WaitHost), string(events.WaitApproval), string(events.WaitEngine)},
		"fabric_calls_total":        {"effect", "repeatable"},
	} {
		for _, value := range values {
			if count, exists := fresh[name+" "+value]; !exists || count != 0 {
				t.Errorf("%s does not start at zero for %s", name, value)
			}
		}
	}

	lost := host.Func("lost", "", func(context.Context, struct{}) (string, error) { return "", host.ErrInterrupted })
	h := f.host(func(config *host.Config) { config.Tools = append(config.Tools, lost) })
	running := f.start(h, "run", `await tools.look({id: "a"}); await tools.refund({id: "a"}); await tools.lost({})`)
	f.untilParked("run", events.WaitApproval)
	_, err := h.Approve(f.ctx, "run", host.Decision{Calls: []int{2}, By: "ann"})
	f.must(err)
	f.want(await(f, running), events.StatusInterrupted)
	if used := n.labelled(); len(used) != len(fresh) || used["fabric_runs_ended_total interrupted"] != 1 {
		t.Errorf("the series were %v, and are %v", fresh, used)
	}
}
