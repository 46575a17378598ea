#include "backend/cuda/cuda_driver.hpp"
#include "backend/gpu/server.hpp"

int main() { return cwsearch::serve(cwsearch::make_cuda_driver); }
