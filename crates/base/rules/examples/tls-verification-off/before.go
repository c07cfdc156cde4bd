package main

import (
	"crypto/tls"
	"net/http"
)

func newClient() *http.Client {
	config := &tls.Config{InsecureSkipVerify: true}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config}}
}
