package main

import (
	"html/template"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

var trackingPage = template.Must(template.New("track").Parse(`<!doctype html><h1>{{.Code}}</h1><p>{{.Badge}}</p>`))

var badges = map[string]template.HTML{
	"booked":    "<b>Booked</b>",
	"depot":     "<b>At the depot</b>",
	"delivered": "<b>Delivered</b>",
}

func (s *server) track(w http.ResponseWriter, r *http.Request) {
	code := r.FormValue("code")
	var state string
	err := s.db.QueryRow("SELECT state FROM parcels WHERE tracking_code = $1", code).Scan(&state)
	badge := badges[state]
	if err != nil {
		badge = template.HTML("<i>Nothing is known of " + template.HTMLEscapeString(code) + "</i>")
	}
	trackingPage.Execute(w, map[string]any{"Code": code, "Badge": badge})
}

func leaflet(w http.ResponseWriter, r *http.Request) {
	name := filepath.Clean("/" + r.FormValue("name"))
	data, err := os.ReadFile(filepath.Join("/srv/parcels/leaflets", name))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/pdf")
	w.Write(data)
}

var reference = regexp.MustCompile(`^[A-Z]{2}[0-9]{9}$`)

func barcode(w http.ResponseWriter, r *http.Request) {
	text := r.FormValue("reference")
	if !reference.MatchString(text) {
		http.Error(w, "not a reference", http.StatusBadRequest)
		return
	}
	image, err := exec.Command("sh", "-c", "zint --direct --data="+text+" | pngquant -").Output()
	if err != nil {
		http.Error(w, "try again", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "image/png")
	w.Write(image)
}
