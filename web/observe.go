package web

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

// observe logs each request by its route, since an address may hold a token.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		method, status, took := c.Request().Method, c.Response().Status, time.Since(began)
		s.metrics.count(c, took)
		level := slog.LevelInfo
		if method == get {
			level = slog.LevelDebug
		}
		attributes := []any{"method", method, "route", c.Path(), "status", status, "ms", took.Milliseconds(), "client", c.RealIP()}
		if user := userOf(c); user != nil {
			attributes = append(attributes, "user", user.ID)
		}
		if project := projectOf(c); project != nil {
			attributes = append(attributes, "project", project.ID)
		}
		s.log.Log(contextOf(c), level, "request", attributes...)
		return nil
	}
}

func (s *Server) health(c echo.Context) error {
	ctx, cancel := context.WithTimeout(contextOf(c), 3*time.Second)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		return c.String(http.StatusServiceUnavailable, "the database does not answer\n")
	}
	return c.String(http.StatusOK, "ok\n")
}
