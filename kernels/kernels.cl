// All kernels, as one translation unit.
#include "kernels/direct.cl"
#include "kernels/fused_blocks.cl"
#include "kernels/lattice.cl"
#include "kernels/library_blocks.cl"
#include "kernels/resample.cl"
#include "kernels/select.cl"
#include "kernels/tables.cl"
