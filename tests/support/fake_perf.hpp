#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "instruments/perf_calls.hpp"

namespace tickproof {

// A kernel whose counters all show the same totals, which the test sets.
class FakePerf final : public PerfCalls {
public:
    int open(const perf_event_attr& attributes, pid_t /*thread*/, int /*cpu*/, int /*group*/) override {
        if (open_error != 0) {
            return -open_error;
        }
        if (user_only && attributes.exclude_kernel == 0) {
            return -EACCES;
        }
        if (!has_pmu && attributes.type == PERF_TYPE_HARDWARE) {
            return -ENOENT;
        }
        opened.push_back(attributes);
        return static_cast<int>(opened.size()) - 1;
    }

    std::int64_t read(int /*descriptor*/, std::span<std::uint64_t> words) override {
        std::ranges::copy(totals, words.begin());
        return readable ? static_cast<std::int64_t>(sizeof totals) : 0;
    }

    void close(int descriptor) override { closed.push_back(descriptor); }

    int open_error = 0;
    bool user_only = false;
    bool has_pmu = true;
    bool readable = true;
    std::array<std::uint64_t, 3> totals{};  // value, enabled, running
    std::vector<perf_event_attr> opened;
    std::vector<int> closed;
};

}  // namespace tickproof
