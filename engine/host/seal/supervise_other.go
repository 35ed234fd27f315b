//go:build !linux || !(amd64 || arm64)

package seal

import (
	"errors"
	"os"

	"reprobe/engine/host/proc"
)

func (gate) Filter(proc.Files, uint64) ([]byte, error) {
	return nil, errors.New("the seal needs Linux on amd64 or arm64")
}

func (gate) Supervise(_ proc.Files, listener *os.File) { listener.Close() }
