#include "run/parcel_queue.hpp"

#include "kernels/parcels.h"
#include "run/device_chain.hpp"
#include "run/direct_check.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

/// Each parcel starts at a multiple of a CwParcelGroup's size.
std::size_t padded_bytes(const Parcel& parcel) {
    return (parcel.input.size() + sizeof(CwParcelGroup) - 1) / sizeof(CwParcelGroup) * sizeof(CwParcelGroup);
}

}  // namespace

ParcelQueue::ParcelQueue(RemoteEngine& engine, Kernel kernel, std::function<void()> check_cancel)
    : engine_(engine), job_{kernel}, check_cancel_(std::move(check_cancel)), group_size_(engine.open_parcels()) {}

std::vector<std::vector<float>> ParcelQueue::run(std::vector<Parcel> parcels) {
    Orders own;
    for (Parcel& parcel : parcels) own.push_back(std::make_shared<Order>(Order{std::move(parcel)}));
    std::unique_lock lock(mutex_);
    waiting_.insert(waiting_.end(), own.begin(), own.end());
    while (!own.empty() && !own.back()->job_output) {
        if (failure_) std::rethrow_exception(failure_);
        if (!serving_) {
            serve(lock);
        } else if (served_.wait_for(lock, std::chrono::milliseconds(50)) == std::cv_status::timeout) {
            lock.unlock();
            check_cancel_();
            lock.lock();
        }
    }
    lock.unlock();
    std::vector<std::vector<float>> outputs;
    for (const auto& order : own) {
        const auto values = std::span(*order->job_output).subspan(order->first_output, order->parcel.outputs);
        outputs.emplace_back(values.begin(), values.end());
        if (!std::ranges::all_of(outputs.back(), [](float value) { return std::isfinite(value); }))
            fail_as_wrong("it gave an impossible 2F");
    }
    return outputs;
}

void ParcelQueue::serve(std::unique_lock<std::mutex>& lock) {
    const Orders orders = take_oldest();
    serving_ = true;
    lock.unlock();
    std::shared_ptr<const std::vector<float>> output;
    std::exception_ptr failure;
    try {
        pack(orders);
        output = std::make_shared<std::vector<float>>(engine_.run_parcels(job_));
        if (output->size() != job_.outputs) fail_as_wrong("it gave too few values");
    } catch (...) {
        failure = std::current_exception();
    }
    lock.lock();
    serving_ = false;
    failure_ = failure;
    for (const auto& order : orders) order->job_output = failure ? nullptr : output;
    served_.notify_all();
}

/// Half a buffer is what the memory that is shared with the driver's process holds.
ParcelQueue::Orders ParcelQueue::take_oldest() {
    Orders orders;
    for (std::size_t input = 0, output = 0; !waiting_.empty(); waiting_.pop_front()) {
        const Parcel& parcel = waiting_.front()->parcel;
        input += parcel.groups * sizeof(CwParcelGroup) + padded_bytes(parcel);
        output += parcel.outputs * sizeof(float);
        if (!orders.empty() && std::max(input, output) > ParcelJob::most_bytes / 2) break;
        orders.push_back(waiting_.front());
    }
    return orders;
}

void ParcelQueue::pack(const Orders& orders) {
    job_.groups = job_.outputs = 0;
    for (const auto& order : orders) job_.groups += order->parcel.groups;
    std::vector<CwParcelGroup> groups;
    job_.input.resize(job_.groups * sizeof(CwParcelGroup));
    for (const auto& order : orders) {
        const Parcel& parcel = order->parcel;
        const std::size_t first_byte = job_.input.size();
        order->first_output = std::exchange(job_.outputs, job_.outputs + parcel.outputs);
        for (std::size_t number = 0; number < parcel.groups; ++number)
            groups.push_back({int(first_byte), int(order->first_output), int(number)});
        job_.input.insert(job_.input.end(), parcel.input.begin(), parcel.input.end());
        job_.input.resize(first_byte + padded_bytes(parcel));
    }
    std::ranges::copy(std::as_bytes(std::span(groups)), job_.input.begin());
}

void run_with_parcels(Kernel kernel, double cpu_seconds, const RunSettings& run, Resources& resources, Host& host,
                      HostPoll& poll, const std::function<void(ParcelQueue*)>& work) {
    const CancelCheck check_cancel = [&] { poll.check_cancel(); };
    const DeviceChain chain(run, host.assignment(), cpu_seconds);
    const bool done = chain.run_on_first(resources.drivers(), host, poll, [&](const DeviceChain::Attempt& attempt) {
        attempt.open({});
        ParcelQueue queue(attempt.engine, kernel, check_cancel);
        host.log(fmt::format("Computing on {}.", attempt.label));
        work(&queue);
    });
    if (!done) work(nullptr);
}

}  // namespace cwsearch
