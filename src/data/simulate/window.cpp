#include "data/sft/format.hpp"

#include "data/simulate/transform.hpp"
#include "support/fail.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

using std::numbers::pi;

struct WindowFormula {
    std::string_view name;
    double (*value)(double y, double parameter);
};

constexpr WindowFormula window_formulas[] = {
    {"bartlett", [](double y, double) { return 1 - y; }},
    {"creighton",
     [](double y, double beta) { return y < 1       ? std::exp(-beta * y * y / (1 - y * y))
                                        : beta == 0 ? 1.0
                                                    : 0.0; }},
    {"gauss", [](double y, double beta) { return std::exp(-beta * beta * y * y / 2); }},
    {"hamming", [](double y, double) { return 0.54 + 0.46 * std::cos(pi * y); }},
    {"kaiser",
     [](double y, double beta) {
         return std::cyl_bessel_i(0.0, beta * std::sqrt(1 - y * y)) / std::cyl_bessel_i(0.0, beta);
     }},
    {"lanczos", [](double y, double) { return y == 0 ? 1 : std::sin(pi * y) / (pi * y); }},
    {"papoulis", [](double y, double) { return std::sin(pi * y) / pi + (1 - y) * std::cos(pi * y); }},
    {"parzen", [](double y, double) { return y > 0.5 ? 2 * std::pow(1 - y, 3) : 1 - 6 * y * y * (1 - y); }},
    {"welch", [](double y, double) { return 1 - y * y; }},
};

SftWindow raised_cosine_named(std::string_view name, double parameter) {
    using enum SftWindow::Shape;
    if (name == "tukey") return {tukey, parameter};
    return {name == "rectangular" ? rectangular : name == "hann" ? hann : unknown};
}

}  // namespace

Window::Window(SftWindow window) : raised_cosine_(window), mean_square_(1 - 1.25 * ramp_fraction(window)) {}

Window::Window(std::string_view name, double parameter) : Window(raised_cosine_named(name, parameter)) {
    const std::vector<std::string> known = names();
    require_setting(std::ranges::count(known, name) > 0, "window",
                    fmt::format("write one of {}.", fmt::join(known, ", ")));
    const double most = name == "tukey" ? 1 : 500;
    if (uses_parameter(name))
        require_setting(parameter >= 0 && parameter <= most, "window.parameter",
                        fmt::format("write a number from 0 to {}.", most));
    // LALPulsar demands a parameter for a Hamming window, and ignores it.
    else
        require_setting(name == "hamming" || parameter == 0, "window.parameter",
                        "only the windows tukey, creighton, gauss and kaiser have a parameter.");
    const auto* const formula = std::ranges::find(window_formulas, name, &WindowFormula::name);
    if (formula == std::end(window_formulas)) return;
    formula_ = formula->value;
    parameter_ = parameter;
    constexpr int samples = 4096;
    mean_square_ = 0;
    for (int sample = 0; sample < samples; ++sample)
        mean_square_ += std::pow(at((sample + 0.5) / samples), 2) / samples;
}

std::vector<std::string> Window::names() {
    std::vector<std::string> names{"rectangular", "hann", "tukey"};
    for (const WindowFormula& formula : window_formulas) names.emplace_back(formula.name);
    return names;
}

bool Window::uses_parameter(std::string_view name) {
    return name == "tukey" || name == "creighton" || name == "gauss" || name == "kaiser";
}

SftWindow Window::recorded() const {
    return {raised_cosine_.shape, std::round(raised_cosine_.taper * SftWindow::taper_steps) / SftWindow::taper_steps};
}

double Window::ramp() const { return is_raised_cosine() ? ramp_fraction(raised_cosine_) : 0.5; }

double Window::at(double position) const {
    return is_raised_cosine() ? window_value(raised_cosine_, position)
                              : formula_(std::abs(2 * position - 1), parameter_);
}

}  // namespace cwsearch
