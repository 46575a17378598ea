// 2F of single templates, by the Dirichlet kernel (Williams and Schutz, gr-qc/9912029).
#include "kernels/arguments.h"
#include "kernels/barycentre.h"
#include "kernels/dirichlet.h"

CW_FORMULA CwArrival cw_arrival(CwDetectorState state, CwSky sky, CW_GLOBAL const CwOrbit* source_orbit, float weight) {
    CwReception reception = cw_receive(state, sky);
    if (source_orbit->exists != 0) {
        const CwOrbit orbit = *source_orbit;
        const CwWide mean_anomaly = cw_mean_anomaly(orbit, reception.time);
        CwAnomaly root = cw_kepler_step(orbit, mean_anomaly, cw_first_anomaly(orbit, mean_anomaly));
        for (int steps = 1; steps < CW_MOST_KEPLER_STEPS && root.solved == 0; ++steps)
            root = cw_kepler_step(orbit, mean_anomaly, root.u);
        reception = cw_cross_orbit(reception, orbit, mean_anomaly, root);
    }
    CwArrival arrival;
    arrival.time = reception.time * 8;
    arrival.rate = reception.rate * 8;
    arrival.a = reception.a * weight;
    arrival.b = reception.b * weight;
    return arrival;
}

/// The sum of `value` over the lanes that are `stride` apart, in the first of them.
CW_FORMULA CwComplex cw_sum_parts(CW_LOCAL_POINTER CwComplex* scratch, CwComplex value, int stride) {
    CW_BARRIER();
    scratch[CW_LANE] = value;
    CW_BARRIER();
    for (int lane = CW_LANE + stride; lane < CW_GROUP_SIZE && CW_LANE < stride; lane += stride)
        value = cw_add_scaled(value, 1.0f, scratch[lane]);
    return value;
}

/// `parts` lanes share the SFTs of a template in one segment. Writes two_f[template][segment][channel].
CW_KERNEL void cw_direct(CwDirectArguments arguments, CW_GLOBAL const CwTemplate* CW_RESTRICT templates,
                         CW_GLOBAL const CwLocation* CW_RESTRICT locations,
                         CW_GLOBAL const CwDetectorState* CW_RESTRICT states,
                         CW_GLOBAL const float* CW_RESTRICT weights, CW_GLOBAL const int* CW_RESTRICT first_sfts,
                         CW_GLOBAL const int* CW_RESTRICT first_bins, CW_GLOBAL const CwComplex* CW_RESTRICT sfts,
                         CW_GLOBAL const CwVariance* CW_RESTRICT variances, CW_GLOBAL float* CW_RESTRICT all_two_f) {
    CW_LOCAL CwComplex scratch[CW_GROUP_SIZE];
    const int per_group = CW_GROUP_SIZE / arguments.parts;
    const int tiles = (arguments.templates + per_group - 1) / per_group;
    const int wanted = arguments.first_template + CW_GROUP % tiles * per_group + CW_LANE % per_group;
    const int index = cw_min_int(wanted, arguments.first_template + arguments.templates - 1);
    const int part = CW_LANE / per_group;
    const bool writes = part == 0 && index == wanted;
    const int segment = arguments.first_segment + CW_GROUP / tiles;
    // Copies of these two would make Intel's Gen 9 spill registers.
    CW_GLOBAL const CwTemplate* point = templates + index;
    CW_GLOBAL const CwLocation* location = locations + point->location;
    const int channels = 1 + arguments.detectors;
    CW_GLOBAL float* two_f = all_two_f + (index * arguments.segments + segment) * channels;

    CwComplex fa = cw_complex(0.0f, 0.0f);
    CwComplex fb = fa;
    CwAntenna all = cw_antenna(0.0f, 0.0f, 0.0f);
    for (int detector = 0; detector < arguments.detectors; ++detector) {
        CW_GLOBAL const int* range = first_sfts + segment * arguments.detectors + detector;
        CwComplex a = cw_complex(0.0f, 0.0f);
        CwComplex b = a;
        CwAntenna own = cw_antenna(0.0f, 0.0f, 0.0f);
        for (int sft = range[0] + part; sft < range[1] && index == wanted; sft += arguments.parts) {
            const CwArrival arrival = cw_arrival(states[sft], location->sky, &location->orbit, weights[sft]);
            const CwDirichlet term = cw_dirichlet(*point, arrival);
            const CwInt64 place =
                (CwInt64)(sft - arguments.first_resident_sft) * arguments.bins_per_sft + (term.bin - first_bins[sft]);
            const CwComplex sum = cw_filter(term, sfts + place, arguments.half_width);
            own = cw_add_sft(own, arrival.a, arrival.b, cw_filter_variance(term, variances + place));
            a = cw_add_scaled(a, arrival.a, sum);
            b = cw_add_scaled(b, arrival.b, sum);
        }
        a = cw_sum_parts(scratch, a, per_group);
        b = cw_sum_parts(scratch, b, per_group);
        const CwComplex diagonal = cw_sum_parts(scratch, cw_complex(own.aa, own.bb), per_group);
        own = cw_antenna(diagonal.x, diagonal.y, cw_sum_parts(scratch, cw_complex(own.ab, 0.0f), per_group).x);
        if (writes) two_f[1 + detector] = cw_two_f_of(cw_response(own, range[0] < range[1]), a, b);
        all = cw_add_antenna(all, own);
        fa = cw_add_scaled(fa, 1.0f, a);
        fb = cw_add_scaled(fb, 1.0f, b);
    }
    if (writes) two_f[0] = cw_two_f_of(cw_response(all, true), fa, fb);
}
