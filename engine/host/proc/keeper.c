// The keeper stands between Reprobe and each command that it runs, and ends the
// command's whole tree when Reprobe asks or dies. It is Reprobe's own binary,
// started again. It is a C constructor so that it takes over before the Go
// runtime and the package initialisers, which would cost more than all else in
// a start, and so that it works in test binaries too.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <arpa/inet.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif
#endif

// Descriptors and exit codes, as keeper.go hands them over.
enum { LIFELINE = 3, RULESET = 4, HANDOVER = 5, CANNOT_START = 126, SIGNALLED = 128 };

static volatile sig_atomic_t told_to_stop;

static void on_signal(int number) {
	if (number != SIGCHLD) told_to_stop = 1;
}

static void fail(const char *action) {
	fprintf(stderr, "reprobe: cannot %s: %s\n", action, strerror(errno));
	_exit(CANNOT_START);
}

#ifdef __linux__
static void adopt_orphans(void) { prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); }

// Root keeps only what unpacking an archive needs.
static void drop_capabilities(void) {
	struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
	struct __user_cap_data_struct held[2], kept[2] = {{0}};
	if (syscall(SYS_capget, &header, held) != 0) fail("read capabilities");
	kept[0].permitted = kept[0].effective =
		held[0].permitted & (1 << CAP_CHOWN | 1 << CAP_DAC_OVERRIDE | 1 << CAP_FOWNER);
	if (syscall(SYS_capset, &header, kept) != 0) fail("drop capabilities");
}

static void confine(void) {
	if (!getenv("REPROBE_KEEPER_RULESET")) return;
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(SYS_landlock_restrict_self, RULESET, 0) != 0)
		fail("enter the sandbox");
	close(RULESET);
	if (getenv("REPROBE_KEEPER_POWERLESS")) drop_capabilities();
}

// Reprobe sends a key and a seccomp filter, and gets the filter's listener back.
static void submit_to_supervisor(void) {
	if (!getenv("REPROBE_KEEPER_FILTER")) return;
	static struct {
		uint64_t key;
		struct sock_filter code[BPF_MAXINSNS];
	} given;
	ssize_t size = read(HANDOVER, &given, sizeof given);
	if (size <= (ssize_t)sizeof given.key || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) fail("read the seal's filter");
	struct sock_fprog program = {(size - sizeof given.key) / sizeof *given.code, given.code};
	// SPEC_ALLOW keeps older kernels from slowing the whole app down for having a filter.
	unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &program);
	if (listener < 0 && errno == EINVAL) listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
	if (listener < 0) fail("install a seccomp filter");

	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof listener)];
	} rights = {.header = {.cmsg_len = CMSG_LEN(sizeof listener), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
	memcpy(CMSG_DATA(&rights.header), &listener, sizeof listener);
	struct iovec text = {"", 1};
	struct msghdr message = {.msg_iov = &text, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
	// Without the key, this call would wait for the listener that it carries.
	if (syscall(SYS_sendmsg, HANDOVER, &message, 0, given.key) < 0) fail("hand over the seal's listener");
	close(listener);
	close(HANDOVER);
}

// greet prints what a loopback port says. It lets the seal's self-test do without any other program.
static void greet(void) {
	const char *port = getenv("REPROBE_KEEPER_GREET");
	if (!port) return;
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(atoi(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	char text[64];
	int line = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (connect(line, (struct sockaddr *)&address, sizeof address) != 0) fail("redirect a connection");
	ssize_t size = read(line, text, sizeof text);
	if (size < 0 || write(STDOUT_FILENO, text, size) < 0) fail("read from a redirected connection");
}

static pid_t parent_of(pid_t pid) {
	char text[512];
	snprintf(text, sizeof text, "/proc/%d/stat", pid);
	FILE *stat = fopen(text, "r");
	if (!stat) return 0;
	text[fread(text, 1, sizeof text - 1, stat)] = 0;
	fclose(stat);
	// The name in brackets may itself hold brackets and spaces.
	char *rest = strrchr(text, ')');
	return rest && sscanf(rest, ") %*c %d", &pid) == 1 ? pid : 0;
}

static void kill_children(void) {
	DIR *processes = opendir("/proc");
	if (!processes) return;
	for (struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = atoi(entry->d_name);
		if (pid > 0 && parent_of(pid) == getpid()) kill(pid, SIGKILL);
	}
	closedir(processes);
}
#else
static void adopt_orphans(void) {}
static void confine(void) {}
static void submit_to_supervisor(void) {}
static void greet(void) {}
static void kill_children(void) {}
#endif

static void become_command(int count) {
	char **arguments = calloc(count + 1, sizeof *arguments);
	if (!arguments) fail("start the command");
	for (int i = 0; i < count; i++) {
		char name[40];
		snprintf(name, sizeof name, "REPROBE_KEEPER_%d", i);
		arguments[i] = getenv(name);
	}
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setpgid(0, 0);
	close(LIFELINE);
	confine();
	submit_to_supervisor();
	greet();
	execv(arguments[0], arguments);
	fail("start the command");
}

// watch waits until the command ends or is no longer wanted, and gives its exit code.
static int watch(pid_t command) {
	sigset_t none;
	sigemptyset(&none);
	while (!told_to_stop) {
		int status;
		for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
			if (ended == command) return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
		fd_set lifeline;
		FD_ZERO(&lifeline);
		FD_SET(LIFELINE, &lifeline);
		if (pselect(LIFELINE + 1, &lifeline, NULL, NULL, NULL, &none) >= 0 || errno != EINTR) break;
	}
	kill(command, SIGKILL);
	return SIGNALLED + SIGKILL;
}

// The orphans of each process that dies become our children, so this reaches
// also those that left the group or the session.
static void end_tree(pid_t command) {
	kill(-command, SIGKILL);
	for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
		if (ended > 0) continue;
		kill_children();
		waitpid(-1, NULL, 0);
	}
}

__attribute__((constructor)) static void keep(void) {
	const char *count = getenv("REPROBE_KEEPER");
	if (!count) return;

	const int watched[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
	struct sigaction action = {.sa_handler = on_signal};
	sigset_t blocked;
	sigemptyset(&blocked);
	for (size_t i = 0; i < sizeof watched / sizeof *watched; i++) {
		sigaddset(&blocked, watched[i]);
		sigaction(watched[i], &action, NULL);
	}
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	adopt_orphans();

	pid_t command = fork();
	if (command < 0) fail("start the command");
	if (command == 0) become_command(atoi(count));
	setpgid(command, command);
	if (getenv("REPROBE_KEEPER_FILTER")) close(HANDOVER);
	int code = watch(command);
	end_tree(command);
	_exit(code);
}
