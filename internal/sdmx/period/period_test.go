package period

import (
	"strings"
	"testing"
	"time"
)

// forms lists text, start and normal form, and optionally the reporting year's first day.
const forms = `2020 2020-01-01 2020
2020-02 2020-02-01 2020-02
2020-02-29 2020-02-29 2020-02-29
2020-02-29Z 2020-02-29 2020-02-29
2020+01:00 2020-01-01 2020
2020-01-31T23:30:00-05:00 2020-01-31 2020-01-31T23:30:00
2020-01-31T10:00:00.250Z 2020-01-31 2020-01-31T10:00:00.25
2020-01-31T10:00 2020-01-31 2020-01-31T10:00:00
2020-A1 2020-01-01 2020
2015-S2 2015-07-01 2015-S2
2015-H2 2015-07-01 2015-S2
2020-T3 2020-09-01 2020-T3
2020-Q4 2020-10-01 2020-Q4
2020-Q1-05:00 2020-01-01 2020-Q1
2011Q2 2011-04-01 2011-Q2
2015-B6 2015-11-01 2015-B6
2025-M09 2025-09-01 2025-09
2001M1 2001-01-01 2001-01
2020M01D31 2020-01-31 2020-01-31
2020-W01 2019-12-30 2020-W01
2021-W1 2021-01-04 2021-W01
2020-W53 2020-12-28 2020-W53
2020-D366 2020-12-31 2020-12-31
2020-01-15/P3M 2020-01-15 2020-01-15/P3M
2020-01-15T06:00:00Z/PT12H 2020-01-15 2020-01-15T06:00:00Z/PT12H
2010-2014 2010-01-01 2010-2014
2019/2020 2019-01-01 2019/2020
2010-Q2 2010-10-01 2010-Q2 --07-01
2010-M08 2011-02-01 2011-02 --07-01
2010-M02 2010-02-28 2010-02 --01-31
2011-W36 2012-03-05 2011-W36 --07-01
2010 2010-01-01 2010 --07-01`

func TestEveryForm(t *testing.T) {
	for line := range strings.Lines(forms) {
		f := append(strings.Fields(line), "")
		if p, ok := ParseFrom(f[0], f[3]); !ok || p.Start.Format(time.DateOnly) != f[1] || p.Normal != f[2] {
			t.Errorf("%s: got %v, %v", line, p, ok)
		}
	}
	for _, text := range []string{"", "20", "-202", "2020-13", "2021-02-29", "2020-Q5", "2020-Q0", "2020-S3", "2020-B7", "2020-M13", "2020-W54", "2021-D366", "2020-X1", "2020-Q", "2020-01/3M", "01/02/2020", "202001", "total"} {
		if p, ok := Parse(text); ok {
			t.Errorf("%q was read as %v", text, p)
		}
	}
}

func FuzzParse(f *testing.F) {
	for line := range strings.Lines(forms) {
		f.Add(strings.Fields(line)[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, ok := Parse(text); ok {
			if again, ok := Parse(p.Normal); !ok || again != p {
				t.Errorf("%q is %v, but its normal form is %v", text, p, again)
			}
		}
	})
}
