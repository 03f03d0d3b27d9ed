#include "runner/workload_jobs.hpp"

#include <algorithm>

#include "judge/events/stamp_audit.hpp"
#include "runs/records.hpp"
#include "suite/suite.hpp"

namespace tickproof {
namespace {

// Returns the name of the compiler, where that is not the driver.
std::string rehearse(const Manifest& manifest, workload::UserKernel point, const workload::UserKernel& holder,
                     ProbeWorker& probe_worker) {
    // A compiler shows no progress, and a large kernel can keep it busy for minutes.
    constexpr double least_build_deadline_s = 120;
    const double deadline_s = std::max(manifest.plan.deadline_s, least_build_deadline_s);
    point.rehearsal = true;
    point.description = holder.description;
    point.source = holder.source;
    const Reply reply = probe_worker.try_job({.workload = point}, deadline_s);
    const std::string operation = "build the kernel of " + point.file;
    if (reply.kind != Reply::Kind::answered) {
        throw Error(operation,
                    reply.kind == Reply::Kind::died
                        ? fmt::format("the worker {}\n{}", reply.ending.describe(), reply.output)
                        : fmt::format("no answer came in {} s", deadline_s),
                    "The source may have tripped the driver's compiler; try another device.");
    }
    auto trial = from_line<Trial>(reply.answer.json);
    if (trial.status != Status::ok) {
        throw trial.status == Status::bad_input ? Error::of_problem(trial.message, trial.remedy)
                                                : Error(operation, trial.message, trial.remedy);
    }
    return trial.labels["compiler"];
}

user::Points rehearsed_points(Manifest& manifest, const user::WorkloadFile& file, ProbeWorker& probe_worker) {
    try {
        user::Points points = user::read_workload_file(file, is_cuda(manifest.device));
        for (workload::UserKernel& point : points) {
            try {
                if (const std::string compiler =
                        point.refusal.empty() ? rehearse(manifest, point, points.front(), probe_worker) : "";
                    !compiler.empty()) {
                    manifest.machine["compiler"] = compiler;
                }
            } catch (const Error& mistake) {
                user::refuse_point(point, mistake);
            }
        }
        user::require_a_point(points);
        return points;
    } catch (const Error& mistake) {
        return user::refused_file(file, mistake);
    }
}

}  // namespace

void add_workload_jobs(Manifest& manifest, const std::vector<user::WorkloadFile>& files,
                       ProbeWorker& probe_worker) {
    const auto applies = [&](const user::WorkloadFile& file) {
        return user::applies_under(file, is_cuda(manifest.device));
    };
    const bool any_applies = std::ranges::any_of(files, applies);
    user::Points points;
    std::vector<std::string> left_out;
    for (const user::WorkloadFile& file : files) {
        if (file.one_of_many && any_applies && !applies(file)) {
            left_out.push_back(file.path);
        } else {
            std::ranges::move(rehearsed_points(manifest, file, probe_worker), std::back_inserter(points));
        }
    }
    if (!left_out.empty()) {
        manifest.notices.push_back(
            fmt::format("These workloads have no source for {}, and were left out: {}.",
                        api_title(manifest.device.api), name_a_few(left_out)));
    }
    if (points.empty()) {
        return;
    }
    const Run planned{.manifest = manifest};
    const StampAudit no_events;
    for (const auto& [name, suite] : registered<FileSuite>()) {
        for (Job& job : suite.plan(points, {main_round, find_profile(manifest.plan.profile),
                                            Readings(planned, name, no_events)})) {
            job.suite = name;
            manifest.jobs.push_back(std::move(job));
        }
    }
}

}  // namespace tickproof
