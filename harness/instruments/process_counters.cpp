#include "instruments/process_counters.hpp"

#include <deque>

#include "instruments/perf_counter.hpp"

namespace tickproof {
namespace {

// The counters form no group, so that a busy PMU cannot take the software events off with its own.
class ProcessCounters final : public Instrument {
public:
    ProcessCounters(const std::vector<std::string>& events, PerfCalls& calls,
                    const std::filesystem::path& root)
        : before_(events.size()), after_(events.size()) {
        for (const std::string& event : events) {
            counters_.emplace_back(event, calls, root);
        }
    }

    void start() override { read_all(before_); }

    void stop(Trial& trial) override {
        read_all(after_);
        for (std::size_t index = 0; index < counters_.size(); ++index) {
            trial.counts.push_back(counters_[index].between(before_[index], after_[index]));
        }
    }

private:
    using Snapshot = std::vector<std::optional<PerfCounter::Totals>>;

    void read_all(Snapshot& snapshot) const {
        for (std::size_t index = 0; index < counters_.size(); ++index) {
            snapshot[index] = counters_[index].read();
        }
    }

    std::deque<PerfCounter> counters_;
    Snapshot before_;
    Snapshot after_;
};

}  // namespace

const std::vector<std::string>& default_events() {
    static const std::vector<std::string> events{"task-clock",  "context-switches", "cpu-migrations",
                                                 "page-faults", "cycles",           "instructions"};
    return events;
}

std::unique_ptr<Instrument> open_process_counters() {
    return open_process_counters(default_events(), kernel_perf_calls(), "/");
}

std::unique_ptr<Instrument> open_process_counters(const std::vector<std::string>& events, PerfCalls& calls,
                                                  const std::filesystem::path& root) {
    return std::make_unique<ProcessCounters>(events, calls, root);
}

}  // namespace tickproof
