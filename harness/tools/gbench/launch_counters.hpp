#pragma once

#include <map>
#include <memory>
#include <string>

#include "counters/counters.hpp"

namespace tickproof {

// Perf events on every thread of the process, the driver's included, summed over one window for each launch.
// An event that is unknown, refused or multiplexed throws Error.
class LaunchCounters {
public:
    // Names with commas between them, or nothing.
    explicit LaunchCounters(const std::string& names, const CounterHost& host = {});

    void start() { counters_->start(); }
    void stop();

    // By name, which gains perf's ":u" where the user may not count in the kernel.
    std::map<std::string, double> means() const;

private:
    struct Sum {
        double value = 0;
        double running_share = 0;
        bool user_only = false;
    };

    std::map<std::string, Sum> sums_;
    std::unique_ptr<Instrument> counters_;
    Trial window_;
    double windows_ = 0;
};

}  // namespace tickproof
