#pragma once

#include "backend/gpu/workspace.hpp"

namespace cwsearch {

/// The direct method on a GPU.
class GpuDirect {
public:
    explicit GpuDirect(Workspace& workspace) : workspace_(workspace) {}

    std::vector<float> evaluate(const DirectJob& job);

private:
    void upload(const DirectJob& job);
    void launch(const DirectJob& job, int first_segment, int end_segment, int first_resident_sft);

    Workspace& workspace_;
    LaunchSize launch_size_{2e7};  ///< In templates times SFTs
};

}  // namespace cwsearch
