package site

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	m := newMarkdown()
	for source, want := range map[string]string{
		"**Weekly**, see [WHO](https://who.example/a_b)":          `<strong>Weekly</strong>, see <a href="https://who.example/a_b">WHO</a>`,
		"<b onclick=x>aged <5</b>":                                "&lt;b onclick=x&gt;aged &lt;5&lt;/b&gt;",
		"[GDP](#dod:gdp) [x](javascript:alert(1))":                "GDP x",
		"![a map](https://elsewhere.example/map.png)":             "a map",
		"<mailto:a@b.example> [y](//elsewhere.example)":           "mailto:a@b.example y",
		"new_cases_per_million, 2 * 3 * 4":                        "new_cases_per_million, 2 * 3 * 4",
		"<https://a.example/?key=x> [y](https://me:x@a.example/)": `https://a.example/ <a href="https://a.example/">y</a>`,
		"1. of 3": "1. of 3",
	} {
		if got := string(m.line(source)); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
	if got := m.plain("# Notes\n\n- *a* & b\n- c"); got != "Notes a & b c" {
		t.Errorf("as plain text: %q", got)
	}
}

func TestMarkdownMakesOnlyHarmlessTags(t *testing.T) {
	pieces := strings.Split("[|]|(|)|![|<|>|\"|\n|\n\n|`|*|# |- |: |x|img src=x|javascript:a|https://a.example|&lt;|[x]|<script>", "|")
	harmless := regexp.MustCompile(`</?(p|em|strong|code|pre|ul|ol|li|h[456]|hr|br|blockquote|a)>|` +
		`<a href="https://[^"<]*"( title="[^"<]*")?>|<code class="[^"<]*">`)
	m, random := newMarkdown(), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		source := ""
		for range 10 {
			source += pieces[random.IntN(len(pieces))]
		}
		if got := string(m.blocks(source)); strings.Contains(harmless.ReplaceAllString(got, ""), "<") {
			t.Fatalf("%q gives %q", source, got)
		}
	}
}
