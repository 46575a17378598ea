// The lattices of a follow-up. A template near the centre turns each of the centre's atoms by its difference in phase.
#include "kernels/parcels.h"

CW_FORMULA float cw_turned_two_f(CW_GLOBAL const CwChordParcel* parcel, const float* terms) {
    CW_GLOBAL const CwAtomSegment* segments = (CW_GLOBAL const CwAtomSegment*)(parcel + 1);
    CW_GLOBAL const float* atom = (CW_GLOBAL const float*)(segments + parcel->segments);
    const int count = parcel->terms;
    float two_f = 0.0f;
    for (int segment = 0; segment < parcel->segments; ++segment) {
        CwComplex fa = cw_complex(0.0f, 0.0f);
        CwComplex fb = fa;
        for (int left = segments[segment].atoms; left > 0; --left, atom += 4 + count) {
            float cycles = 0.0f;
            for (int term = 0; term < CW_MOST_TERMS; ++term)
                if (term < count) cycles += atom[4 + term] * terms[term];
            const CwComplex turn = cw_phasor(-cycles);
            fa = cw_add_scaled(fa, 1.0f, cw_times(cw_complex(atom[0], atom[1]), turn));
            fb = cw_add_scaled(fb, 1.0f, cw_times(cw_complex(atom[2], atom[3]), turn));
        }
        two_f += cw_two_f_of(segments[segment].response, fa, fb);
    }
    return two_f;
}

/// One lane takes one chord.
CW_KERNEL void cw_chords(int first_group, CW_GLOBAL const char* CW_RESTRICT input,
                         CW_GLOBAL float* CW_RESTRICT output) {
    const CwParcelGroup group = ((CW_GLOBAL const CwParcelGroup*)input)[first_group + CW_GROUP];
    CW_GLOBAL const CwChordParcel* parcel = (CW_GLOBAL const CwChordParcel*)(input + group.input);
    const int index = group.number * CW_GROUP_SIZE + CW_LANE;
    if (index >= parcel->chords) return;
    const int size = parcel->coordinates;
    CW_GLOBAL const float* atoms =
        (CW_GLOBAL const float*)((CW_GLOBAL const CwAtomSegment*)(parcel + 1) + parcel->segments);
    CW_GLOBAL const short* chord =
        (CW_GLOBAL const short*)(atoms + parcel->atoms * (4 + parcel->terms)) + index * (size + 1);
    float greatest = 0.0f;
    for (int point = 0; point < chord[size]; ++point) {
        float terms[CW_MOST_TERMS];
        float east = 0.0f;
        float north = 0.0f;
        for (int term = 0; term < CW_MOST_TERMS; ++term) {
            const int along = term == size - 1 ? point : 0;
            terms[term] = term < size ? (float)(chord[term] + along) * parcel->spacing : cw_sag(east, north);
            east += parcel->sky.east[term] * terms[term];
            north += parcel->sky.north[term] * terms[term];
        }
        greatest = cw_max(greatest, cw_turned_two_f(parcel, terms));
    }
    output[group.output + index] = greatest;
}
