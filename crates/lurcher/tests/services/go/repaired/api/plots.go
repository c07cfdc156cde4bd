package api

import (
	"log"
	"net/http"
	"path/filepath"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"
)

func (s *Server) ClaimPlot(c *gin.Context) {
	plot := Plot{UserID: caller(c).ID, Diary: c.PostForm("diary")}
	if err := s.DB.Create(&plot).Error; err != nil {
		log.Printf("claiming a plot: %v", err)
		c.JSON(http.StatusInternalServerError, gin.H{"error": "could not claim the plot"})
		return
	}
	c.JSON(http.StatusCreated, plot)
}

func (s *Server) MyPlots(c *gin.Context) {
	var plots []Plot
	s.DB.Where("user_id = ?", caller(c).ID).Find(&plots)
	var diaries []any
	for _, plot := range plots {
		diaries = append(diaries, plot.Diary)
	}
	c.HTML(http.StatusOK, "plots.html", gin.H{"Diaries": diaries})
}

func (s *Server) GiveUpPlot(c *gin.Context) {
	s.DB.Delete(&Plot{}, "id = ? AND user_id = ?", c.Param("id"), caller(c).ID)
}

func (s *Server) UploadPhoto(c *gin.Context) {
	photo, err := c.FormFile("photo")
	if err != nil {
		c.Status(http.StatusBadRequest)
		return
	}
	ext := filepath.Ext(photo.Filename)
	if ext != ".jpg" && ext != ".png" {
		c.Status(http.StatusUnsupportedMediaType)
		return
	}
	if c.SaveUploadedFile(photo, filepath.Join("public", uuid.NewString()+ext)) != nil {
		c.Status(http.StatusInternalServerError)
	}
}
