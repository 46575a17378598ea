// Preloaded into a program, it signals the program from inside a chosen file call, which it names on standard error.
//   KILL_AT_CALL=n  SIGKILL in the n-th call that changes a file: half-way through a write, or before any other
//   SIGNAL_AT_READ="signal n"  that signal at the n-th pread; it and all later ones are slow
//   SLOW=1  its threads compute at an eighth of their speed, so that a test has time to act
//   MOST_THREADS=n  only its first n threads can start
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum { work_microseconds = 4000 };

static void rest(int number) {
    (void)number;
    const int error = errno;
    usleep(7 * work_microseconds);
    errno = error;
}

__attribute__((constructor)) static void slow_down(void) {
    if (getenv("SLOW") == NULL) return;
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = rest, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, work_microseconds}, {0, work_microseconds}}, NULL);
}

static int is_fatal_call(void) {
    static atomic_int calls;
    const char* chosen = getenv("KILL_AT_CALL");
    return chosen != NULL && ++calls == atoi(chosen);
}

static void die_in(const char* call, const char* file) {
    fprintf(stderr, "killed in %s %s\n", call, file);
    kill(getpid(), SIGKILL);
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
    if (descriptor <= STDERR_FILENO || !is_fatal_call()) return REAL(write)(descriptor, bytes, count);
    REAL(write)(descriptor, bytes, count / 2);
    die_in("write", count >= 8 && memcmp(bytes, "CWSCHKPT", 8) == 0 ? "checkpoint" : "result");
    return -1;
}

int fsync(int descriptor) {
    if (is_fatal_call()) die_in("fsync", "");
    return REAL(fsync)(descriptor);
}

int rename(const char* from, const char* to) {
    if (is_fatal_call()) die_in("rename", to);
    return REAL(rename)(from, to);
}

int remove(const char* path) {
    if (is_fatal_call()) die_in("remove", path);
    return REAL(remove)(path);
}

ssize_t pread(int descriptor, void* bytes, size_t count, off_t offset) {
    static atomic_int reads;
    const char* chosen = getenv("SIGNAL_AT_READ");
    int number = 0;
    int first = 0;
    if (chosen != NULL && sscanf(chosen, "%d %d", &number, &first) == 2 && ++reads >= first) {
        kill(getpid(), number);
        usleep(5000);
    }
    return REAL(pread)(descriptor, bytes, count, offset);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*), void* argument) {
    static atomic_int threads;
    const char* most = getenv("MOST_THREADS");
    if (most != NULL && ++threads > atoi(most)) return EAGAIN;
    return REAL(pthread_create)(thread, attributes, start, argument);
}
