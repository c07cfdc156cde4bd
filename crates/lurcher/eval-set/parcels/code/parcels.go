package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

const centsPerKilo = 120

func (s *server) create(w http.ResponseWriter, r *http.Request) {
	kilos, err := strconv.Atoi(r.FormValue("kilos"))
	if err != nil || kilos < 1 || kilos > 30 {
		http.Error(w, "from 1 to 30 kilos", http.StatusBadRequest)
		return
	}
	tx, err := s.db.BeginTx(r.Context(), nil)
	if err != nil {
		http.Error(w, "try again", http.StatusServiceUnavailable)
		return
	}
	defer tx.Rollback()
	const debit = "UPDATE accounts SET cents = cents - $1 WHERE id = $2 AND cents >= $1 RETURNING cents"
	var left int
	if err := tx.QueryRow(debit, kilos*centsPerKilo, caller(r)).Scan(&left); err != nil {
		http.Error(w, "not enough credit", http.StatusPaymentRequired)
		return
	}
	const insert = "INSERT INTO parcels (sender, kilos, address, state) VALUES ($1, $2, $3, 'booked')"
	if _, err := tx.Exec(insert, caller(r), kilos, r.FormValue("address")); err != nil || tx.Commit() != nil {
		http.Error(w, "try again", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusCreated)
}

func (s *server) list(w http.ResponseWriter, r *http.Request) {
	query, args := "SELECT id FROM parcels WHERE sender = $1", []any{caller(r)}
	for _, column := range []string{"state", "address"} {
		if value := r.FormValue(column); value != "" {
			args = append(args, value)
			query += fmt.Sprintf(" AND %s = $%d", column, len(args))
		}
	}
	rows, err := s.db.Query(query, args...)
	if err != nil {
		http.Error(w, "try again", http.StatusServiceUnavailable)
		return
	}
	defer rows.Close()
	ids := []int64{}
	for len(ids) < 50 && rows.Next() {
		var id int64
		if rows.Scan(&id) == nil {
			ids = append(ids, id)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(ids)
}

func (s *server) readdress(w http.ResponseWriter, r *http.Request) {
	const update = `UPDATE parcels SET address = $1
		WHERE id = $2 AND (state = 'booked' OR state = 'depot') AND sender = $3`
	if _, err := s.db.Exec(update, r.FormValue("address"), r.PathValue("id"), caller(r)); err != nil {
		http.Error(w, "try again", http.StatusServiceUnavailable)
	}
}
