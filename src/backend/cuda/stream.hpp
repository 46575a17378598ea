#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cwsearch {

/// A stream that replays runs of launches which it has seen before as graphs. A graph costs the host one launch.
class CudaStream {
public:
    CudaStream();

    /// Holds a launch back until `flushed`. Launches with equal keys must do the same.
    void add(const std::string& key, std::function<void(cudaStream_t)> launch);
    /// The stream, with all launches in it.
    cudaStream_t flushed();
    /// For when keys change their meaning.
    void forget_graphs() { graphs_.clear(); }

private:
    template <class Object> using Owned = std::unique_ptr<Object, cudaError_t (*)(Object*)>;

    void launch_each();
    Owned<CUgraphExec_st> record();

    Owned<CUstream_st> stream_{nullptr, cudaStreamDestroy};
    std::vector<std::function<void(cudaStream_t)>> launches_;
    std::string keys_;
    /// Null for a run that has been seen once.
    std::map<std::string, Owned<CUgraphExec_st>> graphs_;
};

}  // namespace cwsearch
