package sdmx

import (
	"fmt"
	"strings"
	"testing"
)

func TestBadBytesInAConvertedValueAreRefusedUnlessStored(t *testing.T) {
	// The text is ASCII, apart from a ? that stands for the given unit of UTF-16.
	wide := func(text, unit string) string {
		return "\xff\xfe" + strings.ReplaceAll(strings.Join(strings.Split(text, ""), "\x00")+"\x00", "?\x00", unit)
	}
	const csv = "DATAFLOW,A,OBS_VALUE\nX:D,a?,1\n"
	const xml = "<StructureSpecificData><Header/><DataSet>\n<Obs A='a?' OBS_VALUE='1'/></DataSet></StructureSpecificData>"
	for text, want := range map[string]string{
		wide(csv, "\x00\xd8"):                     "line 2: the text is not UTF-16",
		strings.Replace(xml, "?", "&#xD800;b", 1): "half of a character",
		wide(xml, "\x00\xdc"):                     "line 2: the text is not UTF-16",
		wide(csv, "\xfd\xff"):                     "A=a\uFFFD", // The file itself spells this character.
		`<?xml version="1.0" encoding="windows-1253"?>` + strings.Replace(xml, "?", "\xaa", 1): "line 2: the text is not windows-1253",
	} {
		if got, err := firstRow(t, text, false); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
		if got, err := firstRow(t, text, true); !strings.Contains(got, "A=a\uFFFD") {
			t.Errorf("%q, stored: got %s, %v", text, got, err)
		}
	}
}

func TestACharacterInTwoEntitiesIsJoined(t *testing.T) {
	const xml = "<StructureSpecificData><Header/><DataSet><Obs A='a&#55357;&#xDE00;&amp;' OBS_VALUE='1'/></DataSet></StructureSpecificData>"
	if got, err := firstRow(t, xml, false); !strings.Contains(got, "A=a\U0001F600& ") {
		t.Errorf("got %s, %v", got, err)
	}
}
