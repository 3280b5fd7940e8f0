package regions

import (
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

// shippedAtlas reads the repository's own list of regions.
func shippedAtlas(t *testing.T) (*duck.Conn, *Atlas) {
	t.Helper()
	conn, _ := open(t)
	atlas, err := LoadAtlas(t.Context(), conn, `(
		SELECT * REPLACE (split(member_of, '|') AS member_of, split(aliases, '|') AS aliases, split(successors, '|') AS successors)
		FROM read_csv('../../../../steps/garden/regions/2023-01-01/regions.entities.csv', all_varchar = true))`)
	if err != nil {
		t.Fatal(err)
	}
	return conn, atlas
}

func TestSpellingsThatLeaveNoDoubtMatch(t *testing.T) {
	_, atlas := shippedAtlas(t)
	for raw, want := range map[string]string{
		"Korea DPR": "North Korea", "D. P. R. of Korea": "North Korea", "Korea (Rep. of)": "South Korea",
		"Belgian Congo": "Democratic Republic of Congo", "Congo, D.R.": "Democratic Republic of Congo", "Congo (the)": "Congo",
		"Guernsey, Channel Islands": "Guernsey", "Jersey, Channel Islands": "Jersey", "Saint Martin": "Saint Martin (French part)",
		"Wallis and Futuna Is": "Wallis and Futuna", "West Bank and Gaza Strip": "Palestine", "St Kitts & Nevis": "Saint Kitts and Nevis",
		"KEN: Kenya": "Kenya", "Myanmar (Burma)": "Myanmar", "ken": "Kenya", "Guam (U.S.)": "Guam", "Yemen, N.": "Yemen Arab Republic",
		"Serbia-Montenegro": "Serbia and Montenegro", "Sudan [former]": "Sudan (former)",
		"Southern Africa": "Southern Africa", "S. Africa": "South Africa", "Latin America & Caribbean": "Latin America and the Caribbean",
		"Vietnam, S.": "South Vietnam", "AFRO": "Africa (WHO)",
	} {
		if got, _ := atlas.Lookup(raw); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestDoubtfulNamesNeverMatch(t *testing.T) {
	_, atlas := shippedAtlas(t)
	for _, raw := range []string{
		"Korea", "Micronesia", "Virgin Islands", "Republic of China", "Republic of Vietnam", "Germany, Federal Republic of",
		"China and Hong Kong", "China/Taiwan", "Denmark & Greenland", "Sudan and South Sudan", "Sudan (South Sudan)",
		"Georgia (US)", "Samoa (U.S.)", "Central Africa", "EURO", "EU27+", "Non-EU27", "World excl. China", "European Union",
		"Congo (Kinshasa and Brazzaville)", "French", "per", "the", "-", "Nigerr",
	} {
		if got, found := atlas.Lookup(raw); found {
			t.Errorf("%q matched %s", raw, got)
		}
	}
}

func TestFirstSuggestion(t *testing.T) {
	_, atlas := shippedAtlas(t)
	for raw, want := range map[string]string{
		"Korea DPR (North)": "North Korea", "Belgium Congo": "Democratic Republic of Congo", "Lybia": "Libya", "per": "Peru",
		"C\uFFFDte d'Ivoire": "Cote d'Ivoire", "France incl. Monaco": "France", "Micronesia": "Micronesia (country)", "200": "",
		"Serbia and Montenegro (to 2005)": "Serbia and Montenegro", "Korea, People's Republic of": "North Korea",
		"CAR": "Central African Republic", "C<U+00F4>te d<U+2019>Ivoire": "Cote d'Ivoire",
	} {
		got := ""
		if ranked := atlas.Suggest(raw, 1); len(ranked) > 0 {
			got = ranked[0].Name
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestAPlaceInNoRegionStopsATotal(t *testing.T) {
	conn, atlas := shippedAtlas(t)
	const rows = "('Channel Islands', 2000, 1, 1), ('France', 2000, 1, 1), ('South Asia', 2000, 1, 1)"
	_, err := aggregate(t, conn, atlas, Aggregation{Sum: []string{"v"}}, rows)
	if err == nil || !strings.Contains(err.Error(), "in no region: Channel Islands, South Asia") {
		t.Errorf("got %v", err)
	}
}
