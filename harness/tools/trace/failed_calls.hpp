#pragma once

#include <map>
#include <set>

#include "model/finding.hpp"
#include "tools/trace/folder.hpp"

namespace tickproof::trace {

// Tells the calls that failed from those that the program tried on purpose. It needs the records twice,
// since that depends on what else worked.
class FailedCalls {
public:
    void add_failure(const TracedProcess& process, const TraceRecord& record);
    void add_success(const TracedProcess& process, const TraceRecord& record);

    // Faults first. `calls` is how many were recorded in all.
    Findings findings(const TraceManifest& manifest, std::int64_t calls) const;

    // Failures that one finding speaks for.
    struct Kind {
        TraceKind call = TraceKind::kernel;
        std::string kernel;
        std::string error;
        int status = 0;
        FailureCause cause = FailureCause::other;

        auto operator<=>(const Kind&) const = default;
    };

private:
    // A launch's build and shape, or the kernels that a build's source defines.
    using Attempt = std::pair<std::uint64_t, std::uint64_t>;

    struct Tries {
        std::int64_t count = 0;
        std::uint64_t work_items = 0;
    };

    // Only of what also failed, so that memory does not grow with the launches.
    struct Successes {
        std::int64_t count = 0;
        std::map<Attempt, bool> attempts;
        std::map<std::uint64_t, bool> work_items;
    };

    using Subject = std::pair<TraceKind, std::string>;
    static Subject subject_of(TraceKind call, const std::string& kernel);

    bool is_probe(const Kind& kind, const Attempt& attempt, const Tries& tries, std::int64_t runs) const;

    std::map<Kind, std::map<Attempt, Tries>> failures_;
    std::map<Subject, Successes> successes_;
};

}  // namespace tickproof::trace
