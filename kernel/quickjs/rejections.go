package quickjs

import (
	"container/list"

	"github.com/fabricfleet/fabric/kernel"
)

// rejections holds the rejected promises that have no handler, earliest first.
type rejections struct {
	order     list.List
	byPromise map[value]*list.Element
}

// rejection owns a reference to each of its values.
type rejection struct {
	promise, reason value
	failure         *kernel.Failure
}

// track takes QuickJS's word that a promise was rejected unhandled, or has now been handled.
func (r *rejections) track(m *machine, promise, reason value, handled bool) {
	element := r.byPromise[promise]
	if !handled && element == nil {
		if r.byPromise == nil {
			r.byPromise = map[value]*list.Element{}
		}
		r.byPromise[promise] = r.order.PushBack(&rejection{promise: promise, reason: reason})
		return
	}
	if handled && element != nil {
		earlier := r.order.Remove(element).(*rejection)
		delete(r.byPromise, promise)
		m.release(earlier.promise)
		m.release(earlier.reason)
	}
	m.release(promise)
	m.release(reason)
}

func (g *guest) earliestUnhandled() *kernel.Failure {
	front := g.rejections.order.Front()
	if front == nil {
		return nil
	}
	earliest := front.Value.(*rejection)
	if earliest.failure == nil {
		earliest.failure = g.describeThrown(earliest.reason)
	}
	return earliest.failure
}
