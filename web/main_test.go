package web_test

import (
	"testing"

	"reprobe/store/storetest"
	"reprobe/web/browsertest"
)

func TestMain(m *testing.M) {
	defer storetest.Close()
	defer browsertest.Close()
	m.Run()
}
