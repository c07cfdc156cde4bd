package main

import (
	"log"
	"net/http"
	"strconv"
)

func search(w http.ResponseWriter, r *http.Request) {
	log.Println("search for", strconv.Quote(r.FormValue("q")))
}
