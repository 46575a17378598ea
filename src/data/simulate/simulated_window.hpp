#pragma once

#include "data/sft/format.hpp"

#include <vector>

namespace cwsearch {

/// The window of simulated SFTs: one that a header can record, or another of LAL's.
class SimulatedWindow {
public:
    /// An unknown window counts as rectangular.
    SimulatedWindow(SftWindow window);  // NOLINT(google-explicit-constructor): every such window is one of these
    /// `name` is one of `names()`. Only some windows use `parameter`.
    SimulatedWindow(std::string_view name, double parameter);

    static std::vector<std::string> names();
    static bool uses_parameter(std::string_view name);

    /// What the header says: a taper to the nearest step, and unknown for the shapes that it has no code for.
    SftWindow recorded() const;
    /// The fraction of an SFT over which the window rises. It falls over as much.
    double ramp() const;
    bool is_raised_cosine() const { return formula_ == nullptr; }
    /// At `position`, which runs from 0 to 1 over the SFT.
    double at(double position) const;
    double mean_square() const { return mean_square_; }

private:
    SftWindow raised_cosine_;
    double (*formula_)(double y, double parameter) = nullptr;  ///< y runs from 0 in the middle to 1 at the ends
    double parameter_ = 0;
    double mean_square_ = 1;
};

}  // namespace cwsearch
