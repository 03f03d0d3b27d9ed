#pragma once

// `run --baseline`. Its folder holds the verdict, the run in candidate/ and any reruns in reruns/NUMBER.

#include "compare/evidence/redaction.hpp"
#include "compare/until_decided.hpp"

namespace tickproof {

struct BaselineOptions {
    std::vector<std::string> paths;
    bool upgrade = false;
    std::optional<double> time_limit_s;
};

class BaselineRun {
public:
    // What the options leave open is as in the baseline: the device, the profile, the suites, the events, the
    // workload file and the seed. Writes nothing. Throws Error or Interrupted.
    BaselineRun(const BaselineOptions& options, DeviceOptions device, PlanOptions plan);

    const Device& device() const { return first_.manifest.device; }

    // Measures into the empty folder, and returns the verdict with its evidence.
    Judgement measure_and_compare(const Policy& policy, const std::filesystem::path& folder,
                                  const Redaction& redaction, const Log& log);

private:
    std::optional<double> time_limit_s_;
    ComparedRuns runs_;
    Run model_;
    DeviceOptions device_;
    PlanOptions plan_;
    PreparedRun first_;
};

}  // namespace tickproof
