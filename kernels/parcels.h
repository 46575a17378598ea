// A parcel is work that brings all of its input with it: one of the records below, and then arrays of floats.
#ifndef CW_PARCELS_H
#define CW_PARCELS_H

#include "kernels/fstat.h"

/// The input of a launch starts with one of these for each group.
typedef struct {
    int input;   ///< Where the group's parcel starts [bytes]
    int output;  ///< Where its output starts [floats]
    int number;  ///< Among the parcel's groups
    int padding;
} CwParcelGroup;

/// Four spins, two coordinates of the sky and five of an orbit, and the sky's curvature.
#define CW_MOST_TERMS 12

/// How far each coordinate of a follow-up's lattice moves a template on the sky [rad].
typedef struct {
    float east[CW_MOST_TERMS], north[CW_MOST_TERMS];
} CwSkySlopes;

/// How far a place on the sky lies below the plane that touches the sky, from its offset in that plane.
CW_FORMULA float cw_sag(float east, float north) {
    const float square = cw_min(east * east + north * north, 1.0f);
    return square / (1.0f + CW_SQRT(1.0f - square));
}

typedef struct {
    CwResponse response;
    int atoms;
} CwAtomSegment;

/// A chord is a few neighbouring points of a follow-up's lattice, which differ only in their last coordinate.
///
/// Input:  the CwAtomSegments;
///         for each atom Fa, Fb, and the cycles that a unit of each term adds;
///         for each chord, as shorts, its first point in steps of the lattice, and its count of points.
/// Output: for each chord, the greatest sum of 2F.
typedef struct {
    int coordinates;
    int terms;  ///< The coordinates, and then the sag if the sky is among them
    int segments, atoms, chords;
    float spacing;
    CwSkySlopes sky;
} CwChordParcel;

/// Transient windows. Times count from the start of the first time bin [ns]. A group has one tau for each lane.
/// Odds are held as twice their logarithm, the unit of 2F.
///
/// Input:  for each time bin Fa, Fb, aa, bb and ab.
/// Output: for each tau the greatest 2F, the first start that has it, and the odds summed over the starts, as their
/// greatest
///         part and a factor;
///         for each group and start, the odds summed over the group's taus;
///         if asked for, the map by start and tau.
typedef struct {
    CwInt64 first_start, start_step, first_tau, tau_step, bin_length;
    int starts, taus, bins;
    int decays, regularised, has_map;
} CwWindowParcel;

#define CW_WINDOW_TERMS 7
#define CW_TAU_OUTPUTS 4
#define CW_NO_ODDS (-1e30f)

#endif
