package main

import (
	"log"
	"net/http"
)

func search(w http.ResponseWriter, r *http.Request) {
	log.Println("search for", r.FormValue("q"))
}
