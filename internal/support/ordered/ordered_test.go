package ordered

import (
	"slices"
	"testing"
)

func TestValuesComeOldestFirstWhileKeysAreDeleted(t *testing.T) {
	var m Map[int, int]
	for _, key := range []int{5, 3, 9, 1, 7, 3} {
		m.Put(key, key)
	}
	var seen []int
	for value := range m.Values() {
		seen = append(seen, value)
		if value == 9 {
			m.Delete(9)
			m.Delete(1)
		}
	}
	if left := slices.Collect(m.Values()); !slices.Equal(seen, []int{5, 9, 7, 3}) || !slices.Equal(left, []int{5, 7, 3}) || m.Len() != 3 || m.Get(9) != 0 {
		t.Errorf("the loop saw %v and left %v", seen, left)
	}
}
