// Records that the host and the kernels share. Their members are laid out alike by every compiler.
#ifndef CW_TYPES_H
#define CW_TYPES_H

#include "kernels/dialect.h"

#define CW_MAX_DETECTORS 6
/// Channel 0 is the multi-detector statistic. Channel 1 + X is detector X alone.
#define CW_MAX_CHANNELS 7
#define CW_MAX_LISTS 3
#define CW_MAX_BOUNDS 7
/// The widest run of bins that one pooled value covers.
#define CW_MAX_POOL_WIDTH 128
/// Fraction bits of fixed-point phases [cycles], times [samples], frequencies [SFT bins] and shifts [bins of 2F].
#define CW_PHASE_BITS 20
#define CW_SAMPLE_BITS 20
#define CW_BIN_BITS 32
#define CW_SHIFT_BITS 40

/// A bin's variance is stored as these bits of a float: 4,096 steps to each factor of 2, from 2^-16 to below 1.
typedef unsigned short CwVariance;
#define CW_VARIANCE_SHIFT 11
#define CW_VARIANCE_ORIGIN (111 << 12)
#define CW_GREATEST_VARIANCE 65535
/// So many neighbouring frequencies of a block share a response.
#define CW_RESPONSE_RUN 16
#define CW_KNOT_BITS 30

/// The sums over SFTs of a^2, b^2 and a b, each times the variance of the SFT's filter.
typedef struct {
    float aa, bb, ab;
} CwAntenna;

/// The inverse antenna-pattern matrix as its Cholesky factor:  2F = baseline + |p Fa|^2 + |q Fa + r Fb|^2.
typedef struct {
    float p, q, r, baseline;
} CwResponse;

/// One SFT as one sky position and orbit see it. Both integers are 2^64 times their value.
typedef struct {
    CwInt64 time;  ///< Emission time of the midpoint, from the reference time, in the job's unit
    CwInt64 rate;  ///< d tau / dt - 1
    float a, b;    ///< Antenna patterns, times the root of the noise weight
} CwArrival;

/// A signal, as fixed-point polynomials in the time of a CwArrival.
typedef struct {
    CwInt64 phase[4];      ///< From the first power on
    CwInt64 frequency[4];  ///< From the constant on
    float chirp[3];        ///< f1dot T_sft^2 / 2 [cycles], from the constant on
    int location;          ///< Among those of a direct job
} CwTemplate;

/// Where one SFT falls on its segment's grid of emission times. u runs from -1/2 to 1/2 across the SFT.
typedef struct {
    int first_sample, end_sample;
    int first_bin;   ///< Of the bins used, among those stored for this SFT
    float u, du;     ///< At the first sample, and from one sample to the next
    float phase[3];  ///< Of the first bin less the reference signal, as a polynomial in u [cycles]
    float a, b;      ///< Antenna patterns, times the root of the noise weight
    /// A signal at the segment's first knot may lie in any of so many stored bins, from this one on.
    int first_knot_bin, knot_bins;
} CwSpan;

/// One segment of a job.
typedef struct {
    CwTemplate reference;  ///< The signal whose phase is removed, at the lowest frequency needed
    CwInt64 half_band;     ///< From there to the middle of those needed
    CwInt64 centre;        ///< Of the SFTs' emission times, as in CwArrival
    /// The reference's time counts from the centre, in a unit so many times shorter. Spin-downs that fit a short
    /// segment would overflow over the whole span.
    CwInt64 zoom;
    CwInt64 sample_rate;  ///< Samples in CwArrival's unit of time
    /// Fine point (i1, i2) finds its bin 0 at  shift[0] + i1 shift[1] + i2 shift[2]  in a cell's row, rounded down.
    CwInt64 shift[3];
    /// Noise weights vary with frequency, so the response is found at knots, one SFT bin apart from the reference on.
    /// A signal lies at most this far from its knot, in fixed point.
    CwInt64 knot_reach;
    int first_knot, knots;
    float sft_samples;                    ///< In an SFT's length
    int first_sft[CW_MAX_DETECTORS + 1];  ///< Of each detector, then the end
    int bins_used;                        ///< From each SFT
    int first_block, blocks;
    int row_length;
    float flat, taper;  ///< The data lie within `flat` periods of the centre. A window falls to 0 over `taper` more.
} CwSegment;

/// The sizes of the transforms. They are the same for every job of a search.
typedef struct {
    int detectors;
    int streams;       ///< Time series of a segment: one for each detector, or one for their sum
    int channels;      ///< 1, or 1 + detectors
    int long_length;   ///< Of the reference spectrum
    int block_length;  ///< Of the blocks that it is cut into
    int margin;        ///< Bins at each end of a block that overlap its neighbour and are not used
    int support;       ///< Central samples of a block's time series that the window keeps
    int decimation;    ///< Bins of the spectrum from one searched frequency to the next
    int interleave;    ///< Spectra, offset by fractions of a bin, that make up one row
    int row_stride;
    int knot_step;  ///< SFT bins in a bin of the reference spectrum, with CW_KNOT_BITS fraction bits
} CwGeometry;

/// What a cell's orbit adds to the phase of the reference orbit [cycles], where v is time from the centre in periods:
///   (frequency + block per_block) (cosine cos 2 pi rate v + sine sin 2 pi rate v).
typedef struct {
    float cosine, sine;  ///< [s]
    float rate;          ///< Orbits in a period, or 0 if the cell has the reference orbit
    float frequency, per_block;
} CwSwing;

/// One cell's spectrum in one segment, as an offset and a residual phase from the reference spectrum.
typedef struct {
    int segment;
    int first_index;  ///< In the reference spectrum
    int count;
    int cell;
    int first_output;  ///< In the row of 2F
    float phase[4];    ///< Coefficients of v, ..., v^4 [cycles], where v is time from the centre in periods
    CwSwing swing;
} CwSpectrum;

/// One block of one spectrum: the unit of the short FFTs.
typedef struct {
    int spectrum;
    int block;  ///< Within the segment
    /// The same among the job's, and the segment's first knot. They spare a kernel one wait for memory.
    int source, first_knot;
} CwTask;

/// A division of fine1 by fine2 fine points into bundles1 by bundles2 bundles, of step1 by step2 points by 2^bin_shift
/// frequencies.
typedef struct {
    int step1, step2, bin_shift;
    int bundles1, bundles2;
    int fine1, fine2;
} CwLevel;

/// What a toplist ranks by.
#define CW_BY_TWO_F 0
#define CW_BY_COUNT 1
#define CW_BY_BSGL 2
#define CW_BY_BSGLTL 3
#define CW_BY_BTSGLTL 4

/// Constants of the statistics. Odds are held as twice their logarithm, the unit of 2F.
typedef struct {
    float count_threshold;  ///< On 2F
    float noise_odds;
    float transient_odds;
    float line_prior[CW_MAX_DETECTORS];
    float transient_line_prior[CW_MAX_DETECTORS];
} CwStatistics;

/// A template's 2F, gathered over the segments.
typedef struct {
    CwUint64 index;
    float sum[CW_MAX_CHANNELS];
    float loudest[CW_MAX_CHANNELS];
    unsigned short loudest_segment[CW_MAX_CHANNELS];
    unsigned short count;
} CwCandidate;

/// A place in a toplist, by which no two templates tie.
typedef struct {
    CwUint64 index;
    float statistic;
    float sum;
    int count;
    int kind;
} CwRank;

/// A screen. Each bin has the term
///   weight (2F - offset)+  +  count_weight [2F > count_threshold]  -  sum_X detector_weight_X 2F_X,
/// or an infinite one if it could give BtSGLtL >= `hot` by itself. Its code is (term + floor) scale, rounded up to
/// 16 bits. No template can enter the toplists if its codes sum to less than `limit`.
typedef struct {
    float weight, offset, count_weight;
    float detector_weight[CW_MAX_DETECTORS];
    float hot;
    float floor, scale;
    int limit;
} CwBound;

typedef unsigned short CwCode;
#define CW_GREATEST_CODE 65535

#endif
