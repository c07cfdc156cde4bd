package main

import (
	"database/sql"
	"log"
	"net/http"
	"os"

	_ "github.com/lib/pq"
)

type server struct {
	db      *sql.DB
	lockers *lockerBank
}

func main() {
	db, err := sql.Open("postgres", os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	s := &server{db: db, lockers: newLockerBank()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /track", s.track)
	mux.HandleFunc("GET /leaflets", leaflet)
	mux.HandleFunc("POST /parcels", signedIn(s.create))
	mux.HandleFunc("GET /parcels", signedIn(s.list))
	mux.HandleFunc("PUT /parcels/{id}/address", signedIn(s.readdress))
	mux.HandleFunc("POST /barcodes", signedIn(barcode))
	mux.HandleFunc("POST /lockers/{number}", signedIn(s.lockers.reserve))
	mux.HandleFunc("POST /lockers/{number}/open", signedIn(s.lockers.open))
	log.Fatal(http.ListenAndServe(":8080", mux))
}
