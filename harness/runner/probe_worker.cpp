#include "runner/probe_worker.hpp"

#include <algorithm>
#include <future>

#include "model/error.hpp"
#include "runs/records.hpp"
#include "system/libraries.hpp"

namespace tickproof {
namespace {

// The device as the loader lists it when no other driver is loaded.
Device listed_alone(const Inventory& inventory, Device device) {
    device.platform_index =
        static_cast<int>(std::ranges::count_if(inventory.devices, [&](const Device& other) {
            return other.library == device.library && other.device_index == 0 &&
                   other.platform_index < device.platform_index;
        }));
    return device;
}

}  // namespace

// The other drivers stay out, or an upgrade of one of them would look like a change in this one.
ProbeWorker::ProbeWorker(const Inventory& inventory, const Drivers& drivers, const Device& device)
    : alone_(is_cuda(device) ? "" : device.library, drivers.environment()),
      device_(listed_alone(inventory, device)) {
    environment_ = alone_.environment();
    // The driver maps its compiler only for what it must compile.
    if (is_cuda(device)) {
        environment_["CUDA_CACHE_DISABLE"] = "1";
    }
    const Reply reply =
        worker_.emplace(environment_).ask({.device = device_, .api = device.api}, survey_deadline_s);
    if (reply.kind == Reply::Kind::answered) {
        const auto alone = from_line<Inventory>(reply.answer.json);
        if (alone.failure.empty()) {
            library_paths_ = alone.libraries;
            interrupt_cpus_ = alone.interrupt_cpus;
            // On an H100 a cached build takes 6 ms, and any other 70.
            constexpr double slowest_cached_s = 0.03;
            cache_was_empty_ =
                device.kind == DeviceKind::gpu && !is_cuda(device) && alone.build_s > slowest_cached_s;
            return;
        }
        failure_.emplace("build a kernel on " + device.name, alone.failure, alone.remedy);
    }
    // The loader may be one that cannot leave drivers out. A driver that cannot build will fail its trials
    // too, and be reported there.
    library_paths_ = inventory.libraries;
    device_ = device;
    environment_ = drivers.environment();
    worker_.reset();
}

Reply ProbeWorker::try_job(const Job& job, double deadline_s) {
    Reply reply =
        (worker_ ? *worker_ : worker_.emplace(environment_)).ask({.job = job, .device = device_}, deadline_s);
    if (reply.kind != Reply::Kind::answered) {
        worker_.reset();
    }
    return reply;
}

std::vector<Library> ProbeWorker::identify_libraries() {
    // They run to hundreds of megabytes, so they are hashed side by side while the worker ends.
    std::vector<std::future<std::string>> hashes;
    hashes.reserve(library_paths_.size());
    for (const std::string& path : library_paths_) {
        hashes.push_back(std::async(sha256_of_file, path));
    }
    worker_.reset();
    std::vector<Library> libraries;
    libraries.reserve(hashes.size());
    for (std::future<std::string>& hash : hashes) {
        libraries.push_back({library_paths_.at(libraries.size()), hash.get()});
    }
    return libraries;
}

}  // namespace tickproof
