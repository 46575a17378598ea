// A wrapper for a volunteer system that keeps a task's files in one folder, and grants one core for an hour:
//   wrapper FOLDER search OPTIONS...
#include <cwsearch/options.hpp>
#include <cwsearch/standalone_host.hpp>

#include <cstdio>

class TaskHost : public cwsearch::StandaloneHost {
public:
    explicit TaskHost(std::filesystem::path folder) : folder_(std::move(folder)) {}

    std::filesystem::path resolve(const std::filesystem::path& name) override { return folder_ / name; }
    std::optional<cwsearch::Assignment> assignment() override { return cwsearch::Assignment{.threads = 1}; }
    cwsearch::Request request() override {
        return std::chrono::steady_clock::now() < end_ ? StandaloneHost::request() : cwsearch::Request::stop;
    }

private:
    std::filesystem::path folder_;
    std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + std::chrono::hours(1);
};

int main(int count, char** arguments) try {
    if (count < 2) throw cwsearch::Error(cwsearch::ExitCode::usage, "name the task's folder, then its search.");
    TaskHost host(arguments[1]);
    cwsearch::run_search({arguments + 2, arguments + count}, host);
} catch (const cwsearch::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(error.code());
}
