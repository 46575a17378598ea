#include "backend/gpu/server.hpp"
#include "backend/opencl/opencl_driver.hpp"

int main() { return cwsearch::serve(cwsearch::make_opencl_driver); }
