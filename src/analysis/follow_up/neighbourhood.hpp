// 2F near one template. Its atoms are computed once, and a nearby template turns each by its difference in phase.
#pragma once

#include "analysis/follow_up/data_set.hpp"
#include "analysis/follow_up/turning_loops.hpp"

namespace cwsearch::following {

class Neighbourhood {
public:
    /// The spins of all templates hold at the space's epoch. Fails if the SFTs do not cover `centre`.
    Neighbourhood(const Space& space, DataSet& data, unsigned thread, const Template& centre);

    const Space& space() const { return *space_; }
    const DataSet& data() const { return *data_; }
    const Template& centre() const { return centre_; }
    /// In order of time.
    const std::vector<Atom>& atoms() const { return atoms_; }

    /// The mismatch of an offset: the variance of its phase [rad^2] within a segment, averaged over a stage.
    Matrix metric(const Stage& stage) const;
    Template at(const Vector& offset) const { return space_->moved(centre_, offset, spins_per_sag_); }
    Vector offset_of(const Template& point) const { return space_->offset_of(point, centre_, spins_per_sag_); }

    /// For a stage's 2F in a frame's coordinates. `reach` is how far from the centre templates will lie along each
    /// axis.
    MergedAtoms merged(const Stage& stage, const Frame& frame, Vector reach) const;

private:
    /// The coordinates, and then the sag if the sky is among them.
    std::size_t terms() const { return space_->size() + (space_->has_sky() ? 1 : 0); }
    /// The cycles that a unit of each term adds in one SFT.
    const double* slopes(std::size_t place) const { return &slopes_[place * terms()]; }
    void find_slopes();
    void find_orbit_slopes();
    /// The spins make up for most of the sag. Letting them do so keeps the mismatch a quadratic form.
    void absorb_sag();
    Matrix covariance(const Stage& stage, std::size_t size) const;

    const Space* space_;
    const DataSet* data_;
    Template centre_;
    std::vector<Atom> atoms_;
    std::vector<double> slopes_;
    Spins spins_per_sag_{};
};

}  // namespace cwsearch::following
