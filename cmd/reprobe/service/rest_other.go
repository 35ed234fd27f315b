//go:build !linux

package service

func releaseProgramPages() {}
