package weblink

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"testing"
)

func TestPublishableRemovesWhatMayBeASecret(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:p@ss@a.example/x":                                    "https://a.example/x",
		"https://a.example/?api_key=sesame&page=1":                       "https://a.example/?page=1",
		"https://a.example/?q=x&subscription-key=sesame#top":             "https://a.example/?q=x#top",
		"https://a.example/?UserID=sesame":                               "https://a.example/",
		"https://a.example/?c=9F86D081-884C-7D65-9A2F-EAA0C55AD015&id=7": "https://a.example/?id=7",
		"https://a.example/#access_token=sesame":                         "https://a.example/",
		"a.example/100%?appid=sesame":                                    "a.example/100%",
	} {
		if got := Publishable(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestPublishableKeepsOrdinaryAddresses(t *testing.T) {
	for _, address := range []string{
		"", "Not stated", "https://a.example/?", "https://a.example/@who/post#cc-by", "https://a.example/#/data/QCL",
		"https://a.example/v2/country?format=json&per_page=400", "https://a.example/?dataset=nama_10_gdp_2020_final&lang=en",
		"https://a.example/?q=Population%20by%20age%20and%20sex", "https://a.example/?id=lfsa_egai2d&keyword=jobs&design=1",
	} {
		if got := Publishable(address); got != address {
			t.Errorf("%s became %s", address, got)
		}
	}
}

func TestAnIssuedKeyGoesUnderAnyName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		address := fmt.Sprintf("https://a.example/?k=%016x%016x", random.Uint64(), random.Uint64())
		if got := Publishable(address); got != "https://a.example/" {
			t.Fatalf("%s became %s", address, got)
		}
	}
}

func TestHoldsSecretOnlyWhereItIsSure(t *testing.T) {
	for address, want := range map[string]bool{
		"https://me:sesame@a.example/": true, "https://a.example/?a=1&X-Api-Key=sesame": true,
		"https://a.example/?key=M.USD.EUR": false, "https://a.example/?resource_id=9f86d081884c7d659a2f": false,
	} {
		parsed, err := url.Parse(address)
		if err != nil || HoldsSecret(parsed) != want {
			t.Errorf("%s: want %t (%v)", address, want, err)
		}
	}
}
