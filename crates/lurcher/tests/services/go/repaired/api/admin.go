package api

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

func (s *Server) ListUsers(c *gin.Context) {
	var names []string
	s.DB.Model(&User{}).Pluck("name", &names)
	c.JSON(http.StatusOK, names)
}

func (s *Server) RemoveUser(c *gin.Context) {
	s.DB.Delete(&User{}, "id = ?", c.Param("id"))
}

func (s *Server) ClearPlots(c *gin.Context) {
	s.DB.Exec("DELETE FROM plots")
}

func (s *Server) AllPlots(c *gin.Context) {
	var plots []Plot
	s.DB.Find(&plots)
	c.JSON(http.StatusOK, plots)
}

func (s *Server) CountPlots(c *gin.Context) {
	var taken int64
	s.DB.Model(&Plot{}).Count(&taken)
	c.JSON(http.StatusOK, gin.H{"taken": taken})
}
