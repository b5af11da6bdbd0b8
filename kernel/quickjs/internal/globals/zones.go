package globals

import (
	"compress/gzip"
	_ "embed" // for the zone data
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// zoneData is part of the engine, so that neither the machine nor the toolchain can
// change a result. Its rules are the IANA's, which are in the public domain.
//
//go:embed zones.json.gz
var zoneData string

// zoneTable is what tools/zones.mjs writes.
type zoneTable struct {
	// IDs gives the canonical ID for each ID in lower case.
	IDs   map[string]string
	Zones map[string]struct {
		// Rules is a TZif file.
		Rules []byte
		Eras  []zoneEra
	}

	// locations holds the zones that have been used.
	locations sync.Map
}

// zoneEra gives the short and the long name of each offset, from some Unix second on.
type zoneEra struct {
	From  int64
	Names map[int][2]string
}

var loadZones = sync.OnceValues(func() (*zoneTable, error) {
	data, err := gzip.NewReader(strings.NewReader(zoneData))
	if err != nil {
		return nil, err
	}
	table := new(zoneTable)
	return table, json.NewDecoder(data).Decode(table)
})

// canonicalZone gives nothing for an unknown zone.
func canonicalZone(id string) (string, error) {
	table, err := loadZones()
	if err != nil {
		return "", err
	}
	return table.IDs[strings.ToLower(id)], nil
}

// zoneAt takes "canonical ID|Unix second", and gives "offset in seconds|short name|long name".
// The names are empty if the table has none.
func zoneAt(arg string) (string, error) {
	id, secondText, _ := strings.Cut(arg, "|")
	second, err := strconv.ParseInt(secondText, 10, 64)
	if err != nil {
		return "", err
	}
	table, err := loadZones()
	if err != nil {
		return "", err
	}
	location, err := table.location(id)
	if err != nil {
		return "", err
	}
	_, offset := time.Unix(second, 0).In(location).Zone()
	var names [2]string
	for i, era := range table.Zones[id].Eras {
		if i == 0 || era.From <= second {
			names = era.Names[offset]
		}
	}
	return fmt.Sprintf("%d|%s|%s", offset, names[0], names[1]), nil
}

func (t *zoneTable) location(id string) (*time.Location, error) {
	if known, ok := t.locations.Load(id); ok {
		return known.(*time.Location), nil
	}
	location, err := time.LoadLocationFromTZData(id, t.Zones[id].Rules)
	if err == nil {
		t.locations.Store(id, location)
	}
	return location, err
}
