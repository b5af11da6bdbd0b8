package kernel

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// shortNotice marks a cut where there is no room to name the limit.
const shortNotice = "… [truncated]"

// clip cuts the middle out of text so that it has at most room characters. The
// notice names limit, the setting that the room comes from.
func (w wording) clip(text string, room, limit int) string {
	if len(text) <= room || utf8.RuneCountInString(text) <= room {
		return text
	}
	notice := fmt.Sprintf("\n[… truncated to fit the limit of %d characters …]\n", limit)
	// With little room the head matters most: it says what the text is.
	if room < 2*len(notice) {
		if w == secondWording && room >= 2*len(shortNotice) {
			return head(text, room-utf8.RuneCountInString(shortNotice)) + shortNotice
		}
		return shorten(text, room)
	}
	room -= utf8.RuneCountInString(notice)
	return head(text, room-room/2) + notice + tail(text, room/2)
}

// shorten cuts the end off text so that it has at most room characters.
func shorten(text string, room int) string {
	if kept := head(text, room); len(kept) == len(text) || room < 1 {
		return kept
	}
	return head(text, room-1) + "…"
}

func head(text string, characters int) string {
	for offset := range text {
		if characters--; characters < 0 {
			return text[:offset]
		}
	}
	return text
}

func tail(text string, characters int) string {
	start := len(text)
	for ; characters > 0 && start > 0; characters-- {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	return text[start:]
}

// logBook keeps enough of a program's log lines to show their head and tail,
// in bounded memory and constant time for each byte.
type logBook struct {
	limit   int
	wording wording
	lines   int
	kept    []byte
}

func (b *logBook) add(line string) {
	if b.lines++; b.lines > 1 {
		b.kept = append(b.kept, '\n')
	}
	// Each end keeps more than limit characters, so that clip still cuts, and
	// cuts the seam out.
	end := (b.limit + 1) * utf8.UTFMax
	if len(line) > 2*end {
		line = head(line, b.limit+1) + tail(line, b.limit+1)
	}
	b.kept = append(b.kept, strings.ToValidUTF8(line, "\uFFFD")...)
	if len(b.kept) > 4*end {
		from, to := runeStart(b.kept, end), runeStart(b.kept, len(b.kept)-end)
		b.kept = append(b.kept[:from], b.kept[to:]...)
	}
}

func runeStart(text []byte, offset int) int {
	for !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

func (b *logBook) bytes() int { return cap(b.kept) }

func (b *logBook) text() string { return b.wording.clip(string(b.kept), b.limit, b.limit) }
