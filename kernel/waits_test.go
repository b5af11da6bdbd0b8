package kernel

import (
	"testing"

	"github.com/fabricfleet/fabric/events"
)

func TestWaitsThatOverlapAreChargedOnceAndNotForBeingLate(t *testing.T) {
	var w waits
	w.begin(0)
	w.begin(50)
	w.end(events.Call{Until: 60}, 60)
	w.end(events.Call{Until: 100}, 5000)
	w.begin(6000)
	w.end(events.Call{Until: 9000}, 6007)
	if w.spentMS != 107 {
		t.Errorf("%d ms are spent", w.spentMS)
	}
}
