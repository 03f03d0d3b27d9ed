#include "runner/workload_file.hpp"

#include "model/error.hpp"
#include "store/records.hpp"
#include "suite/file_suite.hpp"

namespace tickproof {
namespace {

void rehearse(const Manifest& manifest, Job job, Scout& scout) {
    // A compiler shows no progress, and a large kernel can keep it busy for minutes.
    constexpr double least_build_deadline_s = 120;
    const double deadline_s = std::max(manifest.plan.deadline_s, least_build_deadline_s);
    job.numbers["rehearsal"] = 1;
    const Reply reply = scout.try_job(job, deadline_s);
    const std::string operation = "build the kernel of " + job.text("file");
    if (reply.kind != Reply::Kind::answered) {
        throw Error(operation,
                    reply.kind == Reply::Kind::died
                        ? fmt::format("the worker {}\n{}", reply.ending.describe(), reply.output)
                        : fmt::format("no answer came in {} s", deadline_s),
                    "The source may have tripped the driver's compiler; try another device.");
    }
    auto trial = from_line<Trial>(reply.answer.json);
    if (trial.status != Status::ok) {
        throw Error(operation, trial.message);
    }
    if (trial.labels.contains("mistake")) {
        throw Error("run on " + manifest.device.name, trial.labels["mistake"], trial.labels["remedy"]);
    }
}

}  // namespace

void enlist_workload_file(Manifest& manifest, const Job& described, Scout& scout) {
    rehearse(manifest, described, scout);
    for (const auto& [name, suite] : registered<FileSuite>()) {
        for (Job& job : suite.plan(described, find_profile(manifest.plan.profile))) {
            job.suite = name;
            manifest.jobs.push_back(std::move(job));
        }
    }
}

}  // namespace tickproof
