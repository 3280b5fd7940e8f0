package tabular

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// parseDate reads a date in any common spelling, with or without a time. Its
// shape is 0 if it is none. A time with a zone is turned into UTC.
func parseDate(cell string, monthIsFirst bool) (time.Time, shape) {
	const shortest, longest = len("1/1/20"), 48
	if len(cell) < shortest || len(cell) > longest {
		return time.Time{}, 0
	}
	colon := strings.IndexByte(cell, ':')
	if colon < 0 {
		return parseDay(cell, monthIsFirst)
	}
	gap := strings.LastIndexAny(cell[:colon], " T")
	if gap < 0 {
		return time.Time{}, 0
	}
	day, s := parseDay(strings.TrimRight(cell[:gap], ", "), monthIsFirst)
	if s == 0 {
		return day, 0
	}
	for i, layout := range []string{
		"15:04:05", "15:04:05Z", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 UTC",
		"15:04", "15:04Z07:00", "3:04:05 PM", "3:04 PM",
	} {
		t, err := time.ParseInLocation(layout, cell[gap+1:], time.UTC)
		if err != nil {
			continue
		}
		isISO := i <= 1 && gap == len(time.DateOnly) && colon == gap+3 && !strings.Contains(cell, ",")
		if !isISO {
			s |= respelled
		}
		t = day.Add(t.Sub(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)))
		if !t.Equal(day) {
			return t, s | clock
		}
		return t, s | midnight
	}
	return day, 0
}

func parseDay(cell string, monthIsFirst bool) (time.Time, shape) {
	if len(cell) == len(time.DateOnly) && cell[4] == '-' && cell[7] == '-' {
		return makeDay(cell[:4], twoDigits(cell[5:7]), cell[8:], date)
	}
	a, rest := cutDatePart(cell)
	b, rest := cutDatePart(rest)
	c, rest := cutDatePart(rest)
	if a == "" || c == "" || rest != "" {
		return time.Time{}, 0
	}
	separator := cell[len(a) : len(a)+1]
	numeric := separator != "," && separator != " " && isJoinedBy(cell, separator, a, b, c)
	s := date | respelled
	if len(c) == 2 && (len(a) != 4 || monthNamed(a) > 0) {
		s, c = shortYear, "20"+c
	}
	looksLikeCode := s == shortYear && separator != "/" && len(a)+len(b) < 4 // such as 1.2.10
	switch {
	case monthNamed(a) > 0:
		return makeDay(c, monthNamed(a), b, s)
	case monthNamed(b) > 0 && len(a) == 4:
		return makeDay(a, monthNamed(b), c, s)
	case monthNamed(b) > 0:
		return makeDay(c, monthNamed(b), a, s)
	case !numeric || looksLikeCode:
		return time.Time{}, 0
	case len(a) == 4:
		return makeDay(a, twoDigits(b), c, s)
	}
	byDay, dayFits := makeDay(c, twoDigits(b), a, dayFirst|respelled)
	byMonth, monthFits := makeDay(c, twoDigits(a), b, monthFirst|respelled)
	if monthIsFirst || dayFits == 0 {
		byDay = byMonth
	}
	switch {
	case dayFits|monthFits == 0:
		return byDay, 0
	case s == shortYear || twoDigits(a) == twoDigits(b):
		return byDay, s
	case dayFits != 0 && monthFits != 0:
		return byDay, eitherOrder | respelled
	}
	return byDay, dayFits | monthFits
}

// cutDatePart returns a date's first number or name, and what follows the separators after it.
func cutDatePart(text string) (part, rest string) {
	isSeparator := func(b byte) bool { return b == '/' || b == '-' || b == '.' || b == ',' || b == ' ' }
	end := 0
	for end < len(text) && !isSeparator(text[end]) {
		end++
	}
	next := end
	for next < len(text) && isSeparator(text[next]) {
		next++
	}
	return text[:end], text[next:]
}

// isJoinedBy reports whether a date has only one separator between its parts. A space may follow a point.
func isJoinedBy(cell, separator, a, b, c string) bool {
	if len(cell) == len(a)+len(b)+len(c)+2 {
		return cell[len(a)+1+len(b)] == separator[0]
	}
	return strings.ReplaceAll(cell, ". ", ".") == a+separator+b+separator+c
}

// makeDay returns s if the calendar has the day, and otherwise 0.
func makeDay(yearText string, month int, dayText string, s shape) (time.Time, shape) {
	day := twoDigits(dayText)
	if len(yearText) != 4 || !allDigits(yearText) || yearText == "0000" || month < 1 || month > 12 || day < 1 {
		return time.Time{}, 0
	}
	t := time.Date(twoDigits(yearText[:2])*100+twoDigits(yearText[2:]), time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if day > 28 && t.Day() != day {
		return time.Time{}, 0
	}
	return t, s
}

// twoDigits reads one or two digits, and returns 0 for anything else.
func twoDigits(s string) int {
	switch {
	case len(s) == 1 && isDigit(s[0]):
		return int(s[0] - '0')
	case len(s) == 2 && isDigit(s[0]) && isDigit(s[1]):
		return int(s[0]-'0')*10 + int(s[1]-'0')
	}
	return 0
}

// monthNamed reads an English month of three letters or more, or returns 0.
func monthNamed(word string) int {
	if len(word) < 3 || isDigit(word[0]) {
		return 0
	}
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); len(word) <= len(name) && equalASCII(word, name[:len(word)]) {
			return int(m)
		}
	}
	return 0
}

// excelDays is the date format that counts days as spreadsheets do.
const excelDays = "excel"

// dateLayout translates read.date_format for time.Parse.
func dateLayout(format string) (layout string, ok bool) {
	if format == "" || format == excelDays {
		return format, true
	}
	pieces := strings.Split(format, "%")
	layout, used := pieces[0], ""
	for i, piece := range pieces[1:] {
		if piece == "" || strings.ContainsAny(piece, "0123456789") {
			return "", false
		}
		field := map[byte]string{
			'Y': "2006", 'y': "06", 'm': "01", 'b': "Jan", 'B': "January", 'd': "02",
			'H': "15", 'I': "03", 'p': "PM", 'M': "04", 'S': "05", 'z': "Z07:00",
		}[piece[0]]
		// A field with separators around it needs no leading zero.
		apartBefore := i == 0 || len(pieces[i]) > 1 && !strings.HasSuffix(layout, "_")
		apartAfter := len(piece) > 1 || i == len(pieces)-2
		if apartBefore && apartAfter && strings.Contains("mdI", piece[:1]) {
			field = field[1:]
		}
		if field == "" {
			return "", false
		}
		layout += field + piece[1:]
		used += piece[:1]
	}
	return layout, strings.ContainsAny(used, "Yy") && strings.ContainsAny(used, "mbB")
}

// parseFormatted is parseDate for one layout.
func parseFormatted(cell, layout string) (time.Time, shape) {
	var t time.Time
	var ok bool
	if layout == excelDays {
		days, err := strconv.ParseFloat(cell, 64)
		t, ok = spreadsheetTime(days, false)
		ok = ok && err == nil
	} else {
		parsed, err := time.ParseInLocation(layout, cell, time.UTC)
		t, ok = parsed, err == nil && parsed.Year() != 0
	}
	if !ok {
		return t, 0
	}
	t = t.UTC()
	if !t.Equal(t.Truncate(24 * time.Hour)) {
		return t, date | respelled | clock
	}
	return t, date | respelled
}

// spreadsheetTime reads a count of days, to the millisecond.
func spreadsheetTime(days float64, from1904 bool) (time.Time, bool) {
	const lastDay = 2_950_000
	if !(days >= 0 && days < lastDay) {
		return time.Time{}, false
	}
	switch {
	case from1904:
		days += 1462
	case days < 60: // spreadsheets count a 29 February 1900
		days++
	}
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	return time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*86_400_000))).UTC(), true
}
