package main

// The runtime ends with exit 2, which here means a bad invocation, after a fault
// that nothing can recover from: a panic in a library's goroutine, a stack
// overflow, a crash in C. Asked to abort instead, it hands that last signal to
// the handler that was there before it started.

/*
#include <signal.h>
#include <unistd.h>

static void exit_as_internal_failure(int number) { _exit(3); }

__attribute__((constructor)) static void catch_abort(void) {
	struct sigaction action = {.sa_handler = exit_as_internal_failure, .sa_flags = SA_ONSTACK};
	sigaction(SIGABRT, &action, NULL);
}
*/
import "C"

import "runtime/debug"

func endFatalFaultsAsInternal() { debug.SetTraceback("crash") }
