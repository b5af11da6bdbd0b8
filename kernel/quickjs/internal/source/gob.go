package source

import (
	"encoding/binary"
	"errors"
)

// GobEncode lets a compiled script leave the process that made it.
func (s *Script) GobEncode() ([]byte, error) {
	var data []byte
	for _, text := range s.parts() {
		data = append(binary.AppendUvarint(data, uint64(len(*text))), *text...)
	}
	return data, nil
}

// GobDecode is the inverse of GobEncode.
func (s *Script) GobDecode(data []byte) error {
	for _, text := range s.parts() {
		size, width := binary.Uvarint(data)
		if width <= 0 || size > uint64(len(data)-width) {
			return errors.New("the script is cut short")
		}
		*text, data = string(data[width:][:size]), data[width:][size:]
	}
	return nil
}

func (s *Script) parts() []*string { return []*string{&s.Text, &s.original, &s.sourceMap} }
