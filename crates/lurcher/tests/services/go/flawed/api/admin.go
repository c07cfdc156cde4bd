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

func (s *Server) RemoveUser(c *gin.Context) { // finding: missing-authentication
	s.DB.Delete(&User{}, "id = ?", c.Param("id"))
}

func (s *Server) ClearPlots(c *gin.Context) { // finding: missing-role-check
	s.DB.Exec("DELETE FROM plots")
}

func (s *Server) AllPlots(c *gin.Context) {
	if c.GetHeader("X-Role") != "committee" { // finding: client-controlled-identity
		c.Status(http.StatusForbidden)
		return
	}
	var plots []Plot
	s.DB.Find(&plots)
	c.JSON(http.StatusOK, plots)
}

func (s *Server) CountPlots(c *gin.Context) {
	var taken int64
	s.DB.Model(&Plot{}).Count(&taken)
	c.JSON(http.StatusOK, gin.H{"taken": taken})
}
