package main

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
)

func newClient(authorities *x509.CertPool) *http.Client {
	config := &tls.Config{RootCAs: authorities}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
}
