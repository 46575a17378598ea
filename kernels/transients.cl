// 2F of transient windows. A lane takes one tau, and goes through the starts from the last to the first. Each window is
// the difference of two running sums, which follow its ends back in time.
#include "kernels/parcels.h"

/// So many starts are summed over a group's lanes at once. No group is smaller.
#define CW_POOLED_STARTS 16

/// The sum of the time bins from `bin` up to an origin, each times 2^(growth (origin - its number)), or the square of
/// that for the antenna sums. Both ends of a window give a bin the same weight, and keep each sum in two floats, so
/// what lies beyond the window cancels.
typedef struct {
    float leading[CW_WINDOW_TERMS], rest[CW_WINDOW_TERMS];
    /// The last bin's exponent modulo 16, with 28 fraction bits. The weights are divided by 2^(its whole part).
    unsigned power;
    int bin;
    int live_bins;
} CwRunningSum;

/// What the weights are multiplied by when the power of the last bin grows. Within a window it grows by under 8.
CW_FORMULA float cw_rescaling(unsigned old_power, unsigned new_power) {
    return CW_AS_FLOAT((127 - (int)(((new_power >> 28) - (old_power >> 28)) & 15u)) << 23);
}

CW_FORMULA float cw_fraction_of(unsigned power) { return (float)(power << 4) * 0x1p-32f; }

CW_FORMULA void cw_add_earlier_bin(CwRunningSum* sum, CW_GLOBAL const float* bins, unsigned growth) {
    CW_GLOBAL const float* own = bins + --sum->bin * CW_WINDOW_TERMS;
    const float scale = cw_rescaling(sum->power, sum->power + growth);
    sum->power += growth;
    sum->live_bins += own[4] > 0.0f ? 1 : 0;
    const float weight = exp2(cw_fraction_of(sum->power));
    for (int term = 0; term < CW_WINDOW_TERMS; ++term) {
        const float own_scale = term < 4 ? scale : scale * scale;
        const float before = sum->leading[term] * own_scale;
        const float more = own[term] * (term < 4 ? weight : weight * weight);
        // Knuth's sum, which also gives its rounding error.
        const float after = before + more;
        const float added = after - before;
        sum->leading[term] = after;
        sum->rest[term] = sum->rest[term] * own_scale + ((before - (after - added)) + (more - added));
    }
}

/// 2F, and the binary logarithm of the antenna matrix's determinant, or 0 with `singular`.
typedef struct {
    float two_f, log2_determinant;
    bool singular;
} CwWindow;

CW_FORMULA CwWindow cw_window_between(const CwRunningSum* first, const CwRunningSum* end) {
    const float scale = cw_rescaling(end->power, first->power);
    float sums[CW_WINDOW_TERMS];
    for (int term = 0; term < CW_WINDOW_TERMS; ++term) {
        const float own_scale = term < 4 ? scale : scale * scale;
        const float difference =
            (first->leading[term] - end->leading[term] * own_scale) + (first->rest[term] - end->rest[term] * own_scale);
        sums[term] = first->live_bins > end->live_bins ? difference : 0.0f;
    }
    const CwResponse response = cw_response(cw_antenna(sums[4], sums[5], sums[6]), true);
    CwWindow window;
    window.two_f = cw_two_f_of(response, cw_complex(sums[0], sums[1]), cw_complex(sums[2], sums[3]));
    window.singular = response.baseline == 4.0f;
    window.log2_determinant = window.singular ? 0.0f : log2(sums[4] * sums[5] - sums[6] * sums[6]);
    return window;
}

/// Odds, as `share` times those of the greatest part, since exp(F) may overflow.
typedef struct {
    float greatest, share;
} CwOdds;

CW_FORMULA CwOdds cw_add_odds(CwOdds sum, float more) {
    const float ratio = exp(-0.5f * fabs(more - sum.greatest));
    sum.share = more > sum.greatest ? sum.share * ratio + 1.0f : sum.share + ratio;
    sum.greatest = cw_max(sum.greatest, more);
    return sum;
}

CW_FORMULA float cw_total_odds(CwOdds sum) { return sum.greatest + 2.0f * log(sum.share); }

/// Of `count` values that are CW_POOLED_STARTS apart.
CW_FORMULA float cw_pooled_odds(CW_LOCAL_POINTER const float* values, int count) {
    CwOdds sum = {CW_NO_ODDS, 0.0f};
    for (int index = 0; index < count; ++index) sum = cw_add_odds(sum, values[index * CW_POOLED_STARTS]);
    return cw_total_odds(sum);
}

CW_KERNEL void cw_windows(int first_group, CW_GLOBAL const char* CW_RESTRICT input,
                          CW_GLOBAL float* CW_RESTRICT output) {
    CW_LOCAL float odds_by_lane[CW_GROUP_SIZE * CW_POOLED_STARTS];
    CW_LOCAL float odds_by_part[CW_GROUP_SIZE];
    const CwParcelGroup group = ((CW_GLOBAL const CwParcelGroup*)input)[first_group + CW_GROUP];
    CW_GLOBAL const CwWindowParcel* parcel = (CW_GLOBAL const CwWindowParcel*)(input + group.input);
    CW_GLOBAL const float* bins = (CW_GLOBAL const float*)(parcel + 1);
    CW_GLOBAL float* by_tau = output + group.output;
    CW_GLOBAL float* by_start = by_tau + CW_TAU_OUTPUTS * parcel->taus;
    CW_GLOBAL float* map = by_start + (parcel->taus + CW_GROUP_SIZE - 1) / CW_GROUP_SIZE * parcel->starts;

    const int column = group.number * CW_GROUP_SIZE + CW_LANE;
    const bool has_tau = column < parcel->taus;
    const CwInt64 tau = parcel->first_tau + (has_tau ? column : 0) * parcel->tau_step;
    const CwInt64 length = parcel->decays != 0 ? 3 * tau : tau;
    const CwInt64 width = parcel->bin_length;
    const float halvings_per_bin = parcel->decays != 0 ? 1.44269504f * (float)width / (float)tau : 0.0f;
    const unsigned growth = (unsigned)CW_ROUND(halvings_per_bin * 0x1p28f);
    // A window starts at the nearest boundary between bins, or if it decays, at the next.
    const CwInt64 rounding = parcel->decays != 0 ? width - 1 : width / 2;
    const CwInt64 origin =
        (parcel->first_start + (parcel->starts - 1) * parcel->start_step + length + width / 2) / width;
    CwRunningSum end = {{0.0f}, {0.0f}, 0, (int)(origin < 0 ? 0 : origin > parcel->bins ? parcel->bins : origin), 0};
    CwRunningSum first = end;

    float greatest = -1.0f;
    float best = 0.0f;
    CwOdds odds = {CW_NO_ODDS, 0.0f};
    for (int low = (parcel->starts - 1) / CW_POOLED_STARTS * CW_POOLED_STARTS; low >= 0; low -= CW_POOLED_STARTS) {
        for (int start = low + CW_POOLED_STARTS - 1; start >= low; --start) {
            float value = CW_NO_ODDS;
            if (has_tau && start < parcel->starts) {
                const CwInt64 time = parcel->first_start + start * parcel->start_step;
                while (end.bin > 0 && time + length + width / 2 < end.bin * width)
                    cw_add_earlier_bin(&end, bins, growth);
                while (first.bin > 0 && time + rounding < first.bin * width) cw_add_earlier_bin(&first, bins, growth);
                const CwWindow window = cw_window_between(&first, &end);
                if (window.two_f >= greatest) {
                    greatest = window.two_f;
                    best = (float)start;
                }
                // The weights are too large by this power of 2, and the determinant by four times as much.
                const float excess =
                    cw_fraction_of(first.power) + halvings_per_bin * (float)(first.bin * width - time) / (float)width;
                const float regularised = window.two_f - 1.38629436f * (window.log2_determinant - 4.0f * excess);
                value = parcel->regularised == 0 ? window.two_f : window.singular ? CW_NO_ODDS : regularised;
                odds = cw_add_odds(odds, value);
                if (parcel->has_map != 0) map[start * parcel->taus + column] = value;
            }
            odds_by_lane[CW_LANE * CW_POOLED_STARTS + start - low] = value;
        }
        CW_BARRIER();
        const int own = CW_LANE % CW_POOLED_STARTS;
        odds_by_part[CW_LANE] =
            cw_pooled_odds(odds_by_lane + (CW_LANE - own) * CW_POOLED_STARTS + own, CW_POOLED_STARTS);
        CW_BARRIER();
        if (CW_LANE < CW_POOLED_STARTS && low + own < parcel->starts)
            by_start[group.number * parcel->starts + low + own] =
                cw_pooled_odds(odds_by_part + own, CW_GROUP_SIZE / CW_POOLED_STARTS);
    }
    if (has_tau) {
        by_tau[CW_TAU_OUTPUTS * column] = greatest;
        by_tau[CW_TAU_OUTPUTS * column + 1] = best;
        by_tau[CW_TAU_OUTPUTS * column + 2] = odds.greatest;
        by_tau[CW_TAU_OUTPUTS * column + 3] = odds.share;
    }
}
