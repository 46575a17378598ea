// All kernels, as one translation unit.
#include "kernels/direct.cl"
#include "kernels/lattice.cl"
#include "kernels/resample.cl"
#include "kernels/select.cl"
#include "kernels/spectra.cl"
#include "kernels/tables.cl"
