// The parameters of every workload, which a suite and the workload share: `.workload = workload::Chain{...}`.
// `fields` names each as it is stored. The workloads themselves are in harness/workloads.
#pragma once

#include <algorithm>
#include <cmath>

#include "model/job.hpp"

namespace tickproof::workload {

// What one command must move and compute, however it is run. Zero is none, or unknown.
struct Demand {
    double bytes = 0;
    double operations = 0;

    // Its place on a roofline.
    double intensity() const { return operations / bytes; }
};

// Kernels and transfers, which the timing loop runs. Each says what a variant's size counts.

// One work-item takes `size` dependent steps. A variant may be a marker instead.
struct Chain {
    static constexpr const char* name = "chain";
    bool own_clock = false;  // reads the device's clock around the steps
    bool cycles = false;     // records the cycles that they took instead, where the device counts them
    bool memory = true;      // false keeps the timed launches away from global memory

    static Demand demand(double steps) { return {.operations = 3 * steps}; }
    void fields(auto field) {
        field("own_clock", own_clock);
        field("cycles", cycles);
        field("memory", memory, true);
    }
};

// Brightens `size` RGBA pixels.
struct Gain {
    static constexpr const char* name = "gain";
    std::string options;  // for the build

    static Demand demand(double pixels) { return {.bytes = 8 * pixels}; }
    void fields(auto field) { field("options", options); }
};

// `duplex` reads and writes by turns.
enum class TransferCommand { read, write, duplex, copy, fill, map };
constexpr std::array<std::string_view, 6> spellings(TransferCommand /*tag*/) {
    return {"read", "write", "duplex", "copy", "fill", "map"};
}

// `mapped` maps the buffer, copies and unmaps it.
enum class HostMemory { pageable, pinned, mapped };
constexpr std::array<std::string_view, 3> spellings(HostMemory /*tag*/) {
    return {"pageable", "pinned", "mapped"};
}

// Moves `size` bytes. What blocks or maps is for the serial mode.
struct Transfer {
    static constexpr const char* name = "transfer";
    TransferCommand command = TransferCommand::read;
    std::optional<HostMemory> memory;  // of a read or a write; pageable where none is named
    bool blocking = false;             // in the enqueue call, as a mapped one always is
    bool host_copy = false;            // also times a plain memcpy of the last variant's size

    // A map may only hand out a pointer.
    Demand demand(double bytes) const { return {.bytes = command == TransferCommand::map ? 0 : bytes}; }
    void fields(auto field) {
        field("command", command);
        field("memory", memory);
        field("blocking", blocking);
        field("host_copy", host_copy);
    }
};

// Reads `size` bytes. Each list has an entry for each variant.
struct ReadRate {
    static constexpr const char* name = "read_rate";
    std::vector<int> width;
    std::vector<int> group;
    std::vector<int> contiguous;  // 1: each item reads on
    std::vector<int> total;       // the base-2 logarithm of the bytes that are read
    std::vector<int> footprint;   // and of those that they are read from

    Demand demand(std::size_t variant) const { return {.bytes = std::exp2(total.at(variant))}; }
    void fields(auto field) {
        field("width", width);
        field("group", group);
        field("contiguous", contiguous);
        field("total", total);
        field("footprint", footprint);
    }
};

// Multiplies and adds in `size` work-items. Each list has an entry for each variant.
struct ArithmeticRate {
    static constexpr const char* name = "arithmetic_rate";
    std::string type;                // float, double or uint
    std::int64_t multiply_adds = 0;  // of each item
    std::vector<int> width;
    std::vector<int> group;
    std::vector<int> items;

    Demand demand(std::size_t variant) const {
        return {.operations = 2 * static_cast<double>(multiply_adds) * items.at(variant)};
    }
    void fields(auto field) {
        field("type", type);
        field("multiply_adds", multiply_adds);
        field("width", width);
        field("group", group);
        field("items", items);
    }
};

// A product of square matrices whose side is `size`.
struct ProductRate {
    static constexpr const char* name = "product_rate";

    static Demand demand(double side) { return {3 * sizeof(float) * side * side, 2 * side * side * side}; }
    void fields(auto /*field*/) {}
};

// A seven-point stencil of `size` rows, a power of two, times a vector.
struct CsrRate {
    static constexpr const char* name = "csr_rate";

    // A row has seven values and their columns, a row start, and one element each of x and y.
    static Demand demand(double rows) { return {(7 * 8 + 3 * 4) * rows, 2 * 7 * rows}; }
    void fields(auto /*field*/) {}
};

// One point of a workload file's sweep. The job's variants of the kind `work` are its kernels, in order. Each
// may be followed by its reference, and the last by two flushes.
struct UserKernel {
    static constexpr const char* name = "user";
    std::string file;  // as the user named it
    std::string full_path;
    std::string label;  // what its ids begin with, where a run has several files
    std::string source_file;
    std::string source_checksum;  // of the next two
    // Only a file's first job holds these four; see with_source().
    std::string description;               // the file's text
    std::string source;                    // with the headers that lie beside it
    std::vector<std::string> ingredients;  // all that an edit can change: "source", "build options"
    std::vector<std::string> ingredient_checksums;

    std::string point;              // its part of an id: "1024/tile=16"; empty for a file that is broken
    std::vector<std::string> axes;  // "size" comes first, if the file has it
    std::vector<std::string> values;
    std::string kernel;                 // for sentences
    std::vector<std::string> launches;  // their names, where there are several
    std::int64_t bytes = 0;             // as the file declares them
    std::int64_t flops = 0;
    std::int64_t checked_bytes = 0;  // of the buffers with an `expect`
    bool double_precision = false;
    std::string refusal;  // why the point or the file cannot run
    std::string remedy;

    bool cold = false;       // empties the caches before each launch
    bool rehearsal = false;  // only builds it, and holds the file against the device

    // A sweep goes on without a point that cannot run, where a file with only sizes has a mistake.
    bool is_sweep() const {
        return std::ranges::any_of(axes, [](const std::string& axis) { return axis != "size"; });
    }

    void fields(auto field) {
        field("file", file);
        field("full_path", full_path);
        field("label", label);
        field("source_file", source_file);
        field("source_checksum", source_checksum);
        field("description", description);
        field("source", source);
        field("ingredients", ingredients);
        field("ingredient_checksums", ingredient_checksums);
        field("point", point);
        field("axes", axes);
        field("values", values);
        field("kernel", kernel);
        field("launches", launches);
        field("bytes", bytes);
        field("flops", flops);
        field("checked_bytes", checked_bytes);
        field("double_precision", double_precision);
        field("refusal", refusal);
        field("remedy", remedy);
        field("cold", cold);
        field("rehearsal", rehearsal);
    }
};

// The label of the file given with --versus.
constexpr const char* versus_label = "versus";

// Workloads that keep their own time or counts.

// Each step from loading the driver to a launch on a new buffer.
struct Startup {
    static constexpr const char* name = "startup";
    std::int64_t bytes = 0;  // of the buffers that show lazy allocation
    bool series = false;     // also runs the job's Timing on a chain

    void fields(auto field) {
        field("bytes", bytes);
        field("series", series);
    }
};

// One counted window for each variant in each block: passes over `size` bytes, then the variant's pause.
struct StreamWindows {
    static constexpr const char* name = "stream_windows";
    std::int64_t launches = 0;  // in a window

    Demand demand(double bytes) const { return {.bytes = 2 * bytes * static_cast<double>(launches)}; }
    void fields(auto field) { field("launches", launches); }
};

// Counts host work of a known amount, once for each variant and block.
struct KnownWork {
    static constexpr const char* name = "known_work";
    std::string work;  // see known_work.hpp, also for `passes`
    std::int64_t passes = 0;
    std::optional<int> socket;  // stays on this one
    bool pinned = false;        // stays on one CPU
    bool tour = false;          // runs each block on another CPU
    bool idle = false;          // follows each window with an idle one as long
    bool evidence = false;      // also records interrupts and page placement

    void fields(auto field) {
        field("work", work);
        field("passes", passes);
        field("socket", socket);
        field("pinned", pinned);
        field("tour", tour);
        field("idle", idle);
        field("evidence", evidence);
    }
};

// Opens each event by itself.
struct CounterProbe {
    static constexpr const char* name = "counter_probe";
    std::set<std::string> events;

    void fields(auto field) { field(events); }
};

// Reads one host clock in several ways.
struct HostClock {
    static constexpr const char* name = "host_clock";
    std::string clock;
    std::int64_t bursts = 0;
    std::int64_t reads_per_burst = 0;
    std::int64_t uneven_reads = 0;
    std::int64_t brackets = 0;
    std::int64_t bracket_gap_ns = 0;
    std::int64_t hand_overs = 0;
    std::int64_t hand_over_budget_ns = 0;

    void fields(auto field) {
        field("clock", clock);
        field("bursts", bursts);
        field("reads_per_burst", reads_per_burst);
        field("uneven_reads", uneven_reads);
        field("brackets", brackets);
        field("bracket_gap_ns", bracket_gap_ns);
        field("hand_overs", hand_overs);
        field("hand_over_budget_ns", hand_over_budget_ns);
    }
};

// Times multiplications on one CPU, alone and beside busy ones.
struct Contention {
    static constexpr const char* name = "contention";
    std::vector<int> cpus;
    std::vector<int> pairs;              // two entries each, tried both ways; with none it searches
    std::optional<int> repeats;          // of each pair; once where none is named
    std::int64_t threshold_percent = 0;  // the slowdown that a search looks for

    void fields(auto field) {
        field("cpus", cpus);
        field("pairs", pairs);
        field("repeats", repeats);
        field("threshold_percent", threshold_percent);
    }
};

// Each team of CPUs does each kind of work for a while.
struct Throughput {
    static constexpr const char* name = "throughput";
    std::int64_t cache_bytes = 0;
    std::int64_t window_ns = 0;
    std::map<std::string, std::vector<int>> teams;

    void fields(auto field) {
        field("cache_bytes", cache_bytes);
        field("window_ns", window_ns);
        field(teams);
    }
};

// One run of one of the user's own commands, for `stat`.
struct ShellCommand {
    static constexpr const char* name = "command";
    std::int64_t side = 0;  // the index into Plan::commands

    void fields(auto field) { field("side", side); }
};

// Workloads that measure an API's own calls, or check its built-ins.

// Creates and releases contexts, at least once, until the budget is spent.
struct Contexts {
    static constexpr const char* name = "contexts";
    std::int64_t repeats = 0;
    std::int64_t budget_ns = 0;

    void fields(auto field) {
        field("repeats", repeats);
        field("budget_ns", budget_ns);
    }
};

// The same for queues, programs, kernels and buffers.
struct Objects {
    static constexpr const char* name = "objects";
    std::int64_t repeats = 0;
    std::int64_t budget_ns = 0;
    std::int64_t bytes = 0;  // of a buffer

    void fields(auto field) {
        field("repeats", repeats);
        field("budget_ns", budget_ns);
        field("bytes", bytes);
    }
};

// Calls that are too short for the host clock, in bursts.
struct CheapCalls {
    static constexpr const char* name = "cheap_calls";
    std::int64_t calls = 0;  // in a burst
    std::int64_t bursts = 0;
    bool user_events = false;  // only makes OpenCL's user events, which can slow the calls that follow

    void fields(auto field) {
        field("calls", calls);
        field("bursts", bursts);
        field("user_events", user_events);
    }
};

// Builds a small program.
struct Builds {
    static constexpr const char* name = "builds";
    std::int64_t builds = 0;
    bool warm_up = false;  // first makes one that is recorded apart
    bool unseen = false;   // gives each new source

    void fields(auto field) {
        field("builds", builds);
        field("warm_up", warm_up);
        field("unseen", unseen);
    }
};

// Host threads launch tiny kernels, each on a queue, kernel and buffer of its own.
struct LaunchThreads {
    static constexpr const char* name = "launch_threads";
    std::vector<int> threads;   // the counts to try in each round
    std::int64_t launches = 0;  // of each thread
    std::int64_t rounds = 0;
    std::int64_t budget_ns = 0;

    void fields(auto field) {
        field("threads", threads);
        field("launches", launches);
        field("rounds", rounds);
        field("budget_ns", budget_ns);
    }
};

// Waits for a kernel in each way, in each round.
struct Waiting {
    static constexpr const char* name = "waiting";
    std::int64_t steps = 0;  // of the kernel
    std::int64_t rounds = 0;

    void fields(auto field) {
        field("steps", steps);
        field("rounds", rounds);
    }
};

// Captures, instantiates and replays a CUDA graph of tiny kernels, with each number of nodes.
struct Graphs {
    static constexpr const char* name = "graphs";
    std::vector<int> nodes;
    std::int64_t repeats = 0;
    std::int64_t replays = 0;  // of each graph, after its first launch

    void fields(auto field) {
        field("nodes", nodes);
        field("repeats", repeats);
        field("replays", replays);
    }
};

// Checks the integer built-ins.
struct IntegerBuiltIns {
    static constexpr const char* name = "integer_built_ins";
    std::int64_t cases = 0;  // for each built-in

    void fields(auto field) { field("cases", cases); }
};

// Checks the maths built-ins.
struct MathsBuiltIns {
    static constexpr const char* name = "maths_built_ins";
    std::string type;        // float or double
    std::int64_t cases = 0;  // for each built-in

    void fields(auto field) {
        field("type", type);
        field("cases", cases);
    }
};

// Checks atomics, barriers and local memory.
struct Cooperation {
    static constexpr const char* name = "cooperation";
    std::int64_t groups = 0;

    void fields(auto field) { field("groups", groups); }
};

// One of the whole programs, at the size of each variant in turn.
struct Program {
    std::string name;

    explicit Program(const std::string& program) : name("program_" + program) {}
    void fields(auto /*field*/) {}
};

}  // namespace tickproof::workload

namespace tickproof {

// What the job's workload declares for one command of that variant.
workload::Demand demand_of(const Job& job, std::size_t variant);

// The user's own code in a job: the workload file and the kernel's source.
// Empty for a job of tickproof's own, and after remove_source().
std::vector<std::string> source_texts(const Job& job);

// Eight hexadecimal digits.
std::string checksum_of(std::string_view text);

// Tells one kernel from another, also after remove_source().
std::string source_checksum(const Job& job);

// As a worker needs it: with the texts, from whichever of the run's jobs holds them.
Job with_source(Job job, const std::vector<Job>& jobs);

// The job can then be judged, but not run.
void remove_source(Job& job);

}  // namespace tickproof
