#include "runner/probe_worker.hpp"

#include <algorithm>
#include <future>

#include "model/error.hpp"
#include "runs/records.hpp"
#include "suite/suite.hpp"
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
    Environment environment = alone_.environment();
    if (is_cuda(device)) {
        environment["CUDA_CACHE_DISABLE"] =
            "1";  // the driver maps its compiler only for what it must compile
    }
    const Reply reply =
        worker_.emplace(environment).ask({.device = device_, .api = device.api}, survey_deadline_s);
    if (reply.kind == Reply::Kind::answered) {
        const auto alone = from_line<Inventory>(reply.answer.json);
        if (alone.failure.empty()) {
            library_paths_ = alone.libraries;
            return;
        }
        failure_.emplace("build a kernel on " + device.name, alone.failure, alone.remedy);
    }
    // The loader may be one that cannot leave drivers out. A driver that cannot build will fail its trials
    // too, and be reported there.
    library_paths_ = inventory.libraries;
    device_ = device;
    worker_.emplace(drivers.environment());
}

Reply ProbeWorker::try_job(const Job& job, double deadline_s) {
    return worker_->ask({.job = job, .device = device_}, deadline_s);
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

namespace {

void rehearse(const Manifest& manifest, Job job, ProbeWorker& probe_worker) {
    // A compiler shows no progress, and a large kernel can keep it busy for minutes.
    constexpr double least_build_deadline_s = 120;
    const double deadline_s = std::max(manifest.plan.deadline_s, least_build_deadline_s);
    auto user = job.workload.as<workload::UserKernel>();
    user.rehearsal = true;
    job.workload = user;
    const Reply reply = probe_worker.try_job(job, deadline_s);
    const std::string operation = "build the kernel of " + user.file;
    if (reply.kind != Reply::Kind::answered) {
        throw Error(operation,
                    reply.kind == Reply::Kind::died
                        ? fmt::format("the worker {}\n{}", reply.ending.describe(), reply.output)
                        : fmt::format("no answer came in {} s", deadline_s),
                    "The source may have tripped the driver's compiler; try another device.");
    }
    const auto trial = from_line<Trial>(reply.answer.json);
    if (trial.status != Status::ok) {
        throw Error(trial.status == Status::bad_input ? "run on " + manifest.device.name : operation,
                    trial.message, trial.remedy);
    }
}

}  // namespace

void add_workload_file(Manifest& manifest, const Job& described, ProbeWorker& probe_worker) {
    rehearse(manifest, described, probe_worker);
    for (const auto& [name, suite] : registered<FileSuite>()) {
        for (Job& job : suite.plan(described, find_profile(manifest.plan.profile))) {
            job.suite = name;
            manifest.jobs.push_back(std::move(job));
        }
    }
}

}  // namespace tickproof
