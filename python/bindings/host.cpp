#include "host.hpp"

#include "convert.hpp"

#include <atomic>
#include <thread>

namespace cwsearch::python {

namespace {

std::atomic<int> calls_under_way = 0;
thread_local int own_calls_under_way = 0;
/// The thread that is ending the interpreter, if any. Its own exit handlers may still call the library.
std::atomic<std::thread::id> exiting_thread;

bool must_exit() { return exiting_thread != std::thread::id() && exiting_thread != std::this_thread::get_id(); }

void exit_thread_if_due() {
    if (!must_exit()) return;
    PyErr_SetNone(PyExc_SystemExit);
    throw nb::python_error();
}

class PythonHost : public Host {
public:
    explicit PythonHost(nb::handle progress) : progress_(progress) {
        ++calls_under_way;
        ++own_calls_under_way;
    }
    PythonHost(const PythonHost&) = delete;
    PythonHost& operator=(const PythonHost&) = delete;
    ~PythonHost() override {
        --calls_under_way;
        --own_calls_under_way;
    }

    void log(std::string_view line) override {
        call_python([&] { nb::module_::import_("cwsearch._progress").attr("log")(to_python(std::string(line))); });
    }
    void progress(double fraction, double /*child_cpu_seconds*/) override {
        if (!progress_.is_none()) call_python([&] { progress_(fraction); });
    }
    Request request() override {
        call_python([] {
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
            exit_thread_if_due();
        });
        return raised ? Request::stop : Request::proceed;
    }

    std::exception_ptr raised;  ///< The first exception from Python

private:
    void call_python(const std::function<void()>& call) {
        if (raised) return;
        const nb::gil_scoped_acquire locked;
        try {
            call();
        } catch (const nb::python_error&) {
            raised = std::current_exception();
        }
    }

    nb::handle progress_;
};

}  // namespace

void run_unlocked(nb::handle progress, const std::function<void(Host&)>& work) {
    exit_thread_if_due();
    PythonHost host(progress);
    try {
        const nb::gil_scoped_release released;
        work(host);
    } catch (const Error&) {
        if (!host.raised) throw;
    }
    if (host.raised) std::rethrow_exception(host.raised);
}

void stop_calls_at_exit() {
    nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
        exiting_thread = std::this_thread::get_id();
        const nb::gil_scoped_release released;
        while (calls_under_way > own_calls_under_way) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }));
    // A forked child has none of the other threads.
    const nb::object at_fork = nb::getattr(nb::module_::import_("os"), "register_at_fork", nb::none());
    if (!at_fork.is_none())
        at_fork(nb::arg("after_in_child") = nb::cpp_function([] { calls_under_way = own_calls_under_way; }));
}

}  // namespace cwsearch::python
