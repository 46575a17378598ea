// The transient statistics of every template of a coherent search. docs/developer/checkpoint-format.md describes the
// file that keeps their progress.
#pragma once

#include "analysis/transients/grid.hpp"
#include "run/search.hpp"

namespace cwsearch {

struct TransientScanSettings {
    TransientWindows windows;
    bool regularised = false;
    bool summaries = false;
    bool maps = false;
    /// As in CoherentRows.
    bool orbits_fastest = true;
    /// The start of the name of each template's file of atoms, or empty for none.
    std::string atoms_prefix;
};

/// It covers the templates of the search's share.
class TransientScan {
public:
    /// Takes a template's index and its atoms, whose mean noise weight is 1. Any thread may call it.
    using AtomSink = std::function<void(std::uint64_t index, std::span<const Atom> atoms)>;

    /// Fails if the windows do not suit the data, or if there is too much to keep.
    TransientScan(TransientScanSettings settings, const Search& search);

    static std::filesystem::path checkpoint_beside(const std::filesystem::path& search_checkpoint);
    /// Computes, or resumes from the checkpoint.
    void run(Search& search, const RunSettings& run, const Snapshot& snapshot, const AtomSink& take_atoms);

    const TransientGrid& grid() const { return grid_; }
    /// Of the windows, and of what is computed from them.
    std::uint64_t fingerprint() const;
    /// Rows are in the order of the grid. There are none before `run` has returned.
    std::size_t rows() const { return by_place_.size(); }
    std::uint64_t place(std::size_t row) const { return templates_[by_place_[row]].second; }
    std::uint64_t index(std::size_t row) const { return bank_.index_at(place(row), settings_.orbits_fastest); }
    const TransientSummary& summary(std::size_t row) const { return summaries_[by_place_[row]]; }
    std::span<const float> map(std::size_t row) const {
        return std::span(maps_).subspan(by_place_[row] * map_size(), map_size());
    }

private:
    std::size_t map_size() const { return settings_.maps ? grid_.windows() : 0; }
    void list_templates(const Search& search, const CancelCheck& check_cancel);
    std::vector<Atom> atoms_of(std::size_t own, const Plan& plan, const std::shared_ptr<const SftData>& data,
                               const AtomSink& take_atoms) const;
    /// A batch stays within one slice.
    std::size_t end_of_batch(std::size_t size) const;
    void resume(const std::filesystem::path& path, std::uint64_t identity, Host& host);
    void save(const std::filesystem::path& path, std::uint64_t identity, Host& host) const;

    TransientScanSettings settings_;
    const TemplateBank& bank_;
    TransientGrid grid_;
    /// The slice and place of each, in the order of work. The first `done_` have their summaries and maps.
    std::vector<std::pair<std::size_t, std::uint64_t>> templates_;
    std::size_t done_ = 0;
    std::vector<TransientSummary> summaries_;
    std::vector<float> maps_;
    std::vector<std::size_t> by_place_;
};

/// Calls `visit` with each index of a bank, in rising order.
void for_each_template(const TemplateBank& bank, const std::function<void(std::uint64_t)>& visit);

}  // namespace cwsearch
