// 2F of single templates, by the Dirichlet kernel (Williams and Schutz, gr-qc/9912029).
#include "kernels/arguments.h"
#include "kernels/fstat.h"

/// One lane a template in one segment. Writes two_f[template][segment][channel].
CW_KERNEL void cw_direct(CwDirectArguments arguments, CW_GLOBAL const CwTemplate* CW_RESTRICT templates,
                         CW_GLOBAL const CwArrival* CW_RESTRICT all_arrivals,
                         CW_GLOBAL const CwResponse* CW_RESTRICT responses, CW_GLOBAL const int* CW_RESTRICT first_sfts,
                         CW_GLOBAL const int* CW_RESTRICT first_bins, CW_GLOBAL const CwComplex* CW_RESTRICT sfts,
                         CW_GLOBAL float* CW_RESTRICT all_two_f) {
    const int tiles = (arguments.templates + CW_GROUP_SIZE - 1) / CW_GROUP_SIZE;
    const int index = CW_GROUP % tiles * CW_GROUP_SIZE + CW_LANE;
    const int segment = arguments.first_segment + CW_GROUP / tiles;
    if (index >= arguments.templates) return;
    const CwTemplate point = templates[index];
    const int channels = 1 + arguments.detectors;
    const int half_width = arguments.half_width;
    CW_GLOBAL const CwArrival* arrivals = all_arrivals + point.track * arguments.sfts;
    CW_GLOBAL const CwResponse* response = responses + (point.track * arguments.segments + segment) * channels;
    CW_GLOBAL float* two_f = all_two_f + (index * arguments.segments + segment) * channels;

    CwComplex fa = cw_complex(0.0f, 0.0f);
    CwComplex fb = fa;
    for (int detector = 0; detector < arguments.detectors; ++detector) {
        CW_GLOBAL const int* range = first_sfts + segment * arguments.detectors + detector;
        CwComplex a = cw_complex(0.0f, 0.0f);
        CwComplex b = a;
        for (int sft = range[0]; sft < range[1]; ++sft) {
            const CwArrival arrival = arrivals[sft];
            const CwDirichlet term = cw_dirichlet(point, arrival);
            CW_GLOBAL const CwComplex* bins = sfts +
                                              (CwInt64)(sft - arguments.first_resident_sft) * arguments.bins_per_sft +
                                              (term.bin - first_bins[sft]);
            CwComplex sum = cw_complex(0.0f, 0.0f);
#pragma unroll 8
            for (int bin = -half_width; bin < half_width; ++bin)
                sum = cw_add_scaled(sum, CW_DIVIDE(1.0f, term.offset - (float)bin), bins[bin]);
            sum = cw_times(sum, cw_dirichlet_factor(term.offset, term.phase));
            a = cw_add_scaled(a, arrival.a, sum);
            b = cw_add_scaled(b, arrival.b, sum);
        }
        two_f[1 + detector] = response[1 + detector].baseline + cw_power(response[1 + detector], a, b);
        fa = cw_add_scaled(fa, 1.0f, a);
        fb = cw_add_scaled(fb, 1.0f, b);
    }
    two_f[0] = response[0].baseline + cw_power(response[0], fa, fb);
}
