package service

import (
	"testing"

	"reprobe/store/storetest"
)

func TestMain(m *testing.M) {
	defer storetest.Close()
	m.Run()
}
