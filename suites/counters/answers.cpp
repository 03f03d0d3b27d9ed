#include "answers.hpp"

#include <algorithm>

namespace tickproof::suites::counters {
namespace {

// Errata and skid move a sound count by parts in a thousand. Real miscounts are factors.
constexpr double fewest = 0.9;
constexpr double most = 1.1;

// More instructions than it takes to read every counter of a large machine.
constexpr double reading_instructions = 1e6;

// Some processors count each interrupt as an instruction and a branch. None comes more often than this.
constexpr double interrupts_per_ns = 1e-3;

// More of the work's pages than this, out of a controller's reach, would spoil a count that is good to 1%.
constexpr double stray_page_share = 0.01;

KnownWindow retired(const Window& window, double expected) {
    return {.expected = expected,
            .least = fewest * expected,
            .most = most * expected + reading_instructions + interrupts_per_ns * window.host_ns};
}

KnownWindow four_a_turn(const Window& window, const Setting& /*setting*/) {
    return retired(window, 4 * window.done);
}

KnownWindow one_a_turn(const Window& window, const Setting& /*setting*/) {
    return retired(window, window.done);
}

// No predictor beats a fair coin by far, and none can miss more than both branches of a turn.
KnownWindow mispredictions(const Window& window, const Setting& /*setting*/) {
    return {
        .expected = window.done / 2, .least = window.done / 3, .most = retired(window, 2 * window.done).most};
}

// Vendors differ in the level that they count, and in whether prefetches and page walks are misses.
KnownWindow cache_misses(const Window& window, const Setting& /*setting*/) {
    constexpr double lines_refilled_after_a_switch = 2e4;
    return {.expected = window.done,
            .least = window.done / 4,
            .most = 8 * window.done + lines_refilled_after_a_switch * (1 + window.switches)};
}

// Huge pages are refused for this work. Reclaim and NUMA balancing add faults, which the kernel accounts.
KnownWindow page_faults(const Window& window, const Setting& /*setting*/) {
    constexpr double unaccounted_faults = 64;
    return {.expected = window.done,
            .least = fewest * std::min(window.done, window.faults),
            .most = most * std::max(window.done, window.faults) + unaccounted_faults};
}

KnownWindow context_switches(const Window& window, const Setting& /*setting*/) {
    return {.expected = window.done, .least = fewest * window.done - 1, .most = most * window.switches + 1};
}

// CPU time leaves out what a hypervisor stole, so only the elapsed time bounds the count from above. Around
// a switch the scheduler and perf stop their clocks at different moments, so only an unbroken spin bounds it
// from below.
KnownWindow task_clock(const Window& window, const Setting& /*setting*/) {
    constexpr double clock_granularity_ns = 100 * microsecond;
    return {.expected = window.done,
            .least = window.switches > 0 ? 0 : fewest * window.done - clock_granularity_ns,
            .most = most * window.host_ns + clock_granularity_ns};
}

KnownWindow tsc_ticks(const Window& window, const Setting& setting) {
    const KnownWindow time = task_clock(window, setting);
    return {.expected = time.expected * setting.ticks_per_ns,
            .least = time.least * setting.ticks_per_ns,
            .most = time.most * setting.ticks_per_ns};
}

// Every line is flushed, so no cache of the processor can hide it. Other programs share the controllers, so
// in one window only physics bounds the count from above.
KnownWindow memory_bytes(const Window& window, const Setting& setting) {
    constexpr double socket_bytes_per_ns = 4000;
    constexpr double fewest_bytes = 0.75;
    const auto sockets = static_cast<double>(window.total.by_socket.size());
    return {.expected = window.done,
            .least = setting.memory_side_cache ? 0 : fewest_bytes * window.done,
            .most = socket_bytes_per_ns * std::max(1.0, sockets) * window.host_ns};
}

std::optional<double> value_on(const CountTotal& total, std::optional<int> socket) {
    if (!socket || !total.value) {
        return total.value;
    }
    return total.by_socket.contains(*socket) ? std::optional(total.by_socket.at(*socket)) : std::nullopt;
}

// Background only adds, and a burst does not strike every window of every process while missing every idle
// one. So the quietest of the largest windows has a close upper bound, which shows a doubled count.
void bound_quietest(std::vector<KnownWindow>& known, const std::vector<Window>& windows,
                    std::optional<int> socket) {
    constexpr double most_bytes = 1.75;  // prefetches and coherence directories add traffic of their own
    constexpr double background_margin = 4;
    constexpr int fewest_windows = 6;
    const double largest = std::ranges::max(windows, {}, &Window::size).size;
    KnownWindow* quietest = nullptr;
    double background = 0;
    int seen = 0;
    for (std::size_t at = 0; at < windows.size(); ++at) {
        // Remote access also rewrites the coherence directory, which is kept in memory.
        const bool remote = windows[at].other_socket_share > stray_page_share;
        if (windows[at].size < largest || !known[at].counted || !windows[at].idle || remote) {
            continue;
        }
        ++seen;
        background = std::max(background, value_on(*windows[at].idle, socket).value_or(0));
        if (quietest == nullptr || *known[at].counted < *quietest->counted) {
            quietest = &known[at];
        }
    }
    if (seen >= fewest_windows) {
        quietest->most = most_bytes * quietest->expected + background_margin * background;
    }
}

Setting setting_of(const Readings& readings, const std::vector<Window>& windows) {
    const double largest = std::ranges::max(windows, {}, &Window::size).size;
    std::vector<double> rates;
    for (const Window& window : windows) {
        if (window.size == largest) {
            rates.push_back(window.tsc_ticks / window.host_ns);
        }
    }
    return {median(rates), probed_fact(readings, "memory_side_cache") > 0};
}

}  // namespace

const std::vector<KnownAnswer>& known_answers() {
    static const std::vector<KnownAnswer> answers = [] {
        const Work loop{"loop", "loop", {1'000, 10'000, 100'000, 1'000'000, 10'000'000}};
        const Work coin{"coin", "coin", {1'000, 10'000, 100'000, 1'000'000}};
        const Work additions{"additions", "additions", {100, 1'000, 10'000, 100'000, 1'000'000}};
        const Work chase{"chase", "chase", {512, 4096, 32'768}};
        const std::vector<std::int64_t> bytes{256 * kibibyte, 2 * mebibyte, 16 * mebibyte};
        const Work pages{"pages", "pages", {4, 32, 256, 2048}};
        const Work sleeps{"sleeps", "sleeps", {2, 16, 128}};
        const Work spin{"spin", "spin", {10 * microsecond, 100 * microsecond, millisecond, 10 * millisecond}};
        // PAPI has jobs of its own, so that the two readers never compete for the PMU.
        const auto by_papi = [](const Work& work) { return Work{"papi-" + work.job, work.kind, work.sizes}; };
        return std::vector<KnownAnswer>{
            {"instructions", "instructions:u", "instructions", loop, four_a_turn},
            {"branches", "branches:u", "branches", loop, one_a_turn},
            {"branch-misses", "branch-misses:u", "mispredictions", coin, mispredictions},
            {"fp-operations", "fp-operations", "operations", additions, four_a_turn},
            {"cache-misses", "cache-misses:u", "misses", chase, cache_misses},
            {"memory-read", "memory-read", "B", {"read", "read", bytes}, memory_bytes},
            {"memory-write", "memory-write", "B", {"write", "write", bytes}, memory_bytes},
            {"page-faults", "page-faults", "faults", pages, page_faults},
            {"context-switches", "context-switches", "switches", sleeps, context_switches},
            {"task-clock", "task-clock", "ns", spin, task_clock},
            {"tsc", "msr/tsc/", "ticks", spin, tsc_ticks},
            {"papi/instructions", "PAPI_TOT_INS", "instructions", by_papi(loop), four_a_turn},
            {"papi/branches", "PAPI_BR_INS", "branches", by_papi(loop), one_a_turn},
            {"papi/branch-misses", "PAPI_BR_MSP", "mispredictions", by_papi(coin), mispredictions},
            {"papi/fp-operations", "PAPI_DP_OPS", "operations", by_papi(additions), four_a_turn},
        };
    }();
    return answers;
}

std::optional<CountGap> gap_of(const Window& window, std::optional<int> socket) {
    const CountTotal& total = window.total;
    if (!total.value) {
        return CountGap{total.reason, total.remedy, total.obstacle};
    }
    if (!total.by_socket.empty() && window.cpuless_share > stray_page_share) {
        return CountGap{
            "The work's pages lay in a node without CPUs, such as CXL memory, whose traffic the "
            "memory controllers need not see.",
            "Run under `numactl --localalloc`, on CPUs that have memory of their own.", Obstacle::hardware};
    }
    if (socket && window.other_socket_share > stray_page_share) {
        return CountGap{"The work's pages lay on another socket, whose controllers counted them.",
                        "Run under `numactl --localalloc`, if this socket has memory.", Obstacle::hardware};
    }
    return std::nullopt;
}

std::vector<KnownWindow> known_windows(const Readings& readings, const KnownAnswer& answer,
                                       std::optional<int> socket) {
    const std::vector<Window> windows = windows_of(readings, job_name(answer.work, socket), answer.event);
    if (windows.empty()) {
        return {};
    }
    const Setting setting = setting_of(readings, windows);
    std::vector<KnownWindow> known;
    for (const Window& window : windows) {
        KnownWindow& bounded = known.emplace_back(answer.bounds(window, setting));
        bounded.process = window.process;
        bounded.size = window.size;
        bounded.counted = gap_of(window, socket) ? std::nullopt : value_on(window.total, socket);
        bounded.running_share = window.unscheduled ? 0 : window.total.running_share;
        // Where only the whole process's pages were placed, the work's may be those on another socket.
        if (socket && !window.other_socket_share && window.remote_page_share.value_or(1) > 1 - fewest) {
            bounded.least = 0;
        }
    }
    // A memory-side cache adds its own fills and evictions.
    if (!setting.memory_side_cache) {
        bound_quietest(known, windows, socket);
    }
    return known;
}

std::string job_name(const Work& work, std::optional<int> socket) {
    return socket ? fmt::format("known/{}/socket{}/", work.job, *socket) : fmt::format("known/{}/", work.job);
}

}  // namespace tickproof::suites::counters
