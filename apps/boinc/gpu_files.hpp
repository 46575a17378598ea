#pragma once

#include "cwsearch/host.hpp"

namespace cwsearch {

/// A project stores files under versioned names, but the GPU programs and their libraries are found by their own. So
/// each file of the slot with the logical name `gpu.NAME` gets a link `gpu/NAME`, and later searches look there. Unlike
/// BOINC's <copy_file/>, that costs no disk space. Call it before any search starts.
void link_gpu_files(Host& host);

}  // namespace cwsearch
