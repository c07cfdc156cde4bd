package main

import (
	"log"
	"os"

	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/gin-contrib/cors"
	"github.com/gin-contrib/secure"
	"github.com/gin-gonic/gin"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"example.com/allotments/api"
	"example.com/allotments/graph" // written by `go generate`
)

func main() {
	db, err := gorm.Open(postgres.Open(os.Getenv("DATABASE_URL")))
	if err != nil {
		log.Fatal(err)
	}
	s := &api.Server{DB: db}

	gin.SetMode(gin.DebugMode) // finding: debug-mode
	r := gin.Default()
	r.LoadHTMLGlob("templates/*")
	r.Use(secure.New(secure.Config{FrameDeny: false, ContentTypeNosniff: true})) // finding: missing-security-header
	r.Use(cors.New(cors.Config{ // finding: permissive-cors
		AllowOriginFunc:  func(string) bool { return true },
		AllowCredentials: true,
	}))

	r.POST("/register", s.Register)
	r.POST("/login", s.Login)
	r.POST("/forgot-password", s.ForgotPassword)
	r.GET("/council/plots", api.CouncilKey, s.CountPlots)

	members := r.Group("/", s.SignedIn)
	members.GET("/me", s.Me)
	members.PUT("/me", s.EditProfile)
	members.GET("/plots", s.MyPlots)
	members.POST("/plots", s.ClaimPlot)
	members.DELETE("/plots/:id", s.GiveUpPlot)
	members.POST("/photos", s.UploadPhoto)

	admin := r.Group("/admin")
	admin.GET("/users", s.SignedIn, api.CommitteeOnly, s.ListUsers)
	admin.DELETE("/users/:id", s.RemoveUser)
	admin.DELETE("/plots", s.SignedIn, s.ClearPlots)
	admin.GET("/plots", s.SignedIn, s.AllPlots)

	crops := handler.New(graph.NewExecutableSchema(graph.Config{})) // finding: graphql-unbounded-depth
	crops.AddTransport(transport.POST{})
	crops.Use(extension.Introspection{}) // finding: graphql-introspection
	r.POST("/graphql", gin.WrapH(crops))

	log.Fatal(r.Run())
}
