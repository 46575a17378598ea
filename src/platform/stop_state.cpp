#include "platform/stop_state.hpp"

#include "platform/process.hpp"

namespace cwsearch {

constinit StopState stop_state;

bool stop_signalled() { return stop_state.signalled; }

void enforce_stop_signals() { stop_state.has_deadline = true; }

UnsavedWork::UnsavedWork() { ++stop_state.unsaved_works; }
UnsavedWork::~UnsavedWork() { --stop_state.unsaved_works; }

}  // namespace cwsearch
