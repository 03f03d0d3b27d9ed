#include "runner/scout.hpp"

#include <algorithm>
#include <future>

#include "store/records.hpp"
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
Scout::Scout(const Inventory& inventory, const Drivers& drivers, const Device& device)
    : alone_(device.library, drivers.environment()), device_(listed_alone(inventory, device)) {
    const Reply reply = worker_.emplace(alone_.environment()).ask({.device = device_}, survey_deadline_s);
    if (reply.kind == Reply::Kind::answered) {
        library_paths_ = from_line<Inventory>(reply.answer.json).libraries;
        return;
    }
    // The loader may be one that cannot leave drivers out. A driver that cannot build will fail its trials
    // too, and be reported there.
    library_paths_ = inventory.libraries;
    device_ = device;
    worker_.emplace(drivers.environment());
}

Reply Scout::try_job(const Job& job, double deadline_s) {
    return worker_->ask({.job = job, .device = device_}, deadline_s);
}

std::vector<Library> Scout::identify_libraries() {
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
