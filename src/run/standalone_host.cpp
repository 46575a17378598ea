#include "cwsearch/standalone_host.hpp"

#include "platform/process.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <utility>

namespace cwsearch {

namespace {

std::string in_words(double seconds) {
    if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
    if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
    return seconds < 2 * 86400 ? fmt::format("{:.1f} h", seconds / 3600) : fmt::format("{:.1f} days", seconds / 86400);
}

void to_stderr(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

StandaloneHost::StandaloneHost() : terminal_(errors_go_to_terminal()) {}
StandaloneHost::~StandaloneHost() { erase_bar(); }

void StandaloneHost::erase_bar() {
    if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

void StandaloneHost::log(std::string_view line) {
    erase_bar();
    to_stderr(std::string(line) + "\n");
}

void StandaloneHost::progress(double fraction, double /*child_cpu_seconds*/) {
    const Clock::time_point now = Clock::now();
    if (fraction >= 1) return erase_bar();
    if (first_fraction_ < 0 || fraction < first_fraction_ || (!moving_ && fraction > first_fraction_)) {
        moving_ = first_fraction_ >= 0 && fraction > first_fraction_;
        first_fraction_ = fraction;
        first_time_ = now;
    }
    const double seconds = std::chrono::duration<double>(now - first_time_).count();
    const std::string left =
        fraction > first_fraction_
            ? fmt::format(", {} left", in_words(seconds * (1 - fraction) / (fraction - first_fraction_)))
            : "";
    const double percent = std::floor(100 * fraction);
    if (terminal_) {
        constexpr int width = 40;
        to_stderr(fmt::format("\r[{:<{}}] {:.0f}%{}\033[K", std::string(static_cast<int>(fraction * width), '='), width,
                              percent, left));
        bar_shown_ = true;
    } else if (fraction >= last_line_fraction_ + 0.1 && now - last_line_time_ >= std::chrono::seconds(30)) {
        log(fmt::format("{:.0f}% done{}.", percent, left));
        last_line_fraction_ = fraction;
        last_line_time_ = now;
    }
}

Request StandaloneHost::request() {
    // Verbs that never ask keep the signals' usual effect.
    if (!std::exchange(catching_signals_, true)) catch_stop_signals();
    return stop_signalled() ? Request::stop : Request::proceed;
}

}  // namespace cwsearch
