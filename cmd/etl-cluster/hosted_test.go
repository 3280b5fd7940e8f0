package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
)

// hosted puts the server behind TLS and an API key, as a hosted Temporal is.
func hosted(r *rig, address string) {
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.Transport, proxy.ErrorLog = plain, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer sample-key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	r.Cleanup(front.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	r.env = append(r.env, "TEMPORAL_ADDRESS="+front.Listener.Addr().String(), "TEMPORAL_TLS_SERVER_CA_CERT_DATA="+string(authority))

	dir := r.workspace(oneGate())
	r.has(r.run(dir, 1, "etl-cluster", "run"), "401", "TEMPORAL_API_KEY")
	r.env = append(r.env, "TEMPORAL_API_KEY=sample-key")
	r.open()
	r.worker("a")
	r.has(r.run(dir, 0, "etl-cluster", "run"), "1 built")
}
