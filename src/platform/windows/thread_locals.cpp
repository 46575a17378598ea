// MinGW frees a thread's `thread_local` variables before it runs their destructors. This takes the place of its
// function that registers those, and runs them in time.
#include <pthread.h>

namespace {

struct Destructor {
    void (*run)(void*);
    void* object;
    Destructor* earlier;
};

pthread_key_t latest_destructor;

void run_destructors(void* latest) {
    for (auto* next = static_cast<Destructor*>(latest); next != nullptr;) {
        const Destructor destructor = *next;
        delete next;
        destructor.run(destructor.object);
        next = destructor.earlier;
    }
}

/// Keys are cleaned up in the order of their making, so this one must precede that of the variables' memory.
[[gnu::constructor(101)]] void make_key() { ::pthread_key_create(&latest_destructor, run_destructors); }

}  // namespace

extern "C" int __cxa_thread_atexit(void (*run)(void*), void* object, void* /*library*/) {
    auto* earlier = static_cast<Destructor*>(::pthread_getspecific(latest_destructor));
    return ::pthread_setspecific(latest_destructor, new Destructor{run, object, earlier});
}
