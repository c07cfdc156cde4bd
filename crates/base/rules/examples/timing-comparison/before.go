package main

import (
	"net/http"
	"os"
)

func health(w http.ResponseWriter, r *http.Request) {
	key := os.Getenv("API_KEY")
	if key == "" || r.Header.Get("X-Api-Key") != key {
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func main() {
	http.HandleFunc("GET /health", health)
	http.ListenAndServe(":8080", nil)
}
