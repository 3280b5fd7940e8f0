package pull

import (
	"testing"

	"github.com/etl/etl/internal/model/snapshot"
)

func TestErrorPages(t *testing.T) {
	for body, refused := range map[string]bool{
		`{"error": {"code": 429}}`:                                                                              true,
		`{"message": "Too many requests", "status": 429}`:                                                       true,
		`[{"message": [{"id": "120", "key": "Invalid"}]}]`:                                                      true,
		`<?xml version="1.0"?> <Error><Code>AccessDenied</Code></Error>`:                                        true,
		`<ows:ExceptionReport version="2.0.0"/>`:                                                                true,
		`<S:Fault><faultcode>413</faultcode></S:Fault>`:                                                         true,
		`<Envelope><Body><syncResponse><queued><id>j</id></queued></syncResponse></Body></Envelope>`:            true,
		`<GenericData><Header/><Footer><Message code="413"><Text>Later</Text></Message></Footer></GenericData>`: true,
		"\xff\xfe<\x00p\x00>\x00":                                                                               true,
		"\ufeff \r\n":                                                                                           true,

		`{"error": null, "data": [1]}`:         false,
		`{"message": "ok", "data": [1]}`:       false,
		`[{"value": 3, "error": 0.2}]`:         false,
		`[{"message": "a"}, {"message": "b"}]`: false,
		`<errorRates><rate/></errorRates>`:     false,
		"error,value\n1,2\n":                   false,
		"\xd0\xcf\x11\xe0":                     false,
	} {
		if err := (&job{d: &snapshot.Descriptor{}}).refuseErrorPage(t.Context(), []byte(body), "xls"); (err != nil) != refused {
			t.Errorf("%q: got %v", body, err)
		}
	}
}
