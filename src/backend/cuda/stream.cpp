#include "backend/cuda/stream.hpp"

#include "backend/cuda/check.hpp"

namespace cwsearch {

namespace {

constexpr std::size_t least_graph_launches = 4;
constexpr std::size_t most_graphs = 64;

}  // namespace

CudaStream::CudaStream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "opening the device");
    stream_.reset(stream);
}

void CudaStream::add(const std::string& key, std::function<void(cudaStream_t)> launch) {
    keys_ += key;
    launches_.push_back(std::move(launch));
}

void CudaStream::launch_each() {
    for (const auto& launch : launches_) launch(stream_.get());
}

CudaStream::Owned<CUgraphExec_st> CudaStream::record() {
    constexpr std::string_view action = "recording launches";
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeRelaxed), action);
    launch_each();
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream_.get(), &graph), action);
    const Owned<CUgraph_st> owned(graph, cudaGraphDestroy);
    cudaGraphExec_t ready = nullptr;
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0), action);
    return {ready, cudaGraphExecDestroy};
}

cudaStream_t CudaStream::flushed() {
    if (const auto known = graphs_.find(keys_); known != graphs_.end()) {
        if (!known->second) known->second = record();
        check(cudaGraphLaunch(known->second.get(), stream_.get()), "a kernel launch");
    } else {
        launch_each();
        if (launches_.size() >= least_graph_launches) {
            if (graphs_.size() == most_graphs) forget_graphs();
            graphs_.try_emplace(keys_, nullptr, cudaGraphExecDestroy);
        }
    }
    launches_.clear();
    keys_.clear();
    return stream_.get();
}

}  // namespace cwsearch
