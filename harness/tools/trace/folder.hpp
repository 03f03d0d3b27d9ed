#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/run.hpp"
#include "system/child_process.hpp"
#include "tools/trace/record.hpp"

namespace tickproof {

constexpr const char* trace_manifest_name = "trace.json";

// All but the last are what the traced program saw.
struct TracedDevice {
    std::string name;
    std::string platform;
    std::string place;  // PLATFORM:DEVICE, or cuda:DEVICE
    std::string api = opencl_api;
    std::string driver;  // OpenCL's version or CUDA's library; format 1 lacks it
    DeviceKind kind = DeviceKind::other;
    std::string uncalibrated;  // why it has no calibration run; empty when it has one

    // As the records have it.
    std::string text() const { return name + "\n" + platform + "\n" + place; }
    static TracedDevice from_text(const std::string& text);
    static TracedDevice of_record(const std::string& text, const TraceRecord& record);
};

// One run of the command, on the clock of the records.
struct Repeat {
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;

    bool operator==(const Repeat&) const = default;
};

// What trace.json holds.
struct TraceManifest {
    int format = trace_format;
    std::string version;  // of tickproof
    std::string started;  // UTC, ISO 8601
    std::string command;  // as a shell line
    Machine machine;
    std::optional<Ending> ending;  // empty if tickproof itself was killed first; that of the last repeat
    double duration_s = 0;         // of all repeats
    std::size_t planned_repeats = 1;
    std::vector<Repeat> repeats;     // format 1 has none
    std::string api;                 // the only one that was traced; empty for both
    std::string other_injection;     // another profiler's CUDA_INJECTION64_PATH, which was left in place
    std::uint64_t record_bytes = 0;  // when the command ended; its children may add more
    std::vector<TracedDevice> devices;

    // Format 1 recorded only commands, builds and kernels, and those only if they were accepted.
    bool has_every_call() const { return format >= 2; }
    std::int64_t runs() const { return std::max<std::int64_t>(1, std::ssize(repeats)); }
};

struct TracedProcess {
    std::uint32_t id = 0;
    std::vector<std::string> texts;

    const std::string& text(std::uint32_t number) const;  // "unknown" for none
    std::string text_or_empty(std::uint32_t number) const { return number == 0 ? "" : text(number); }
};

class TraceFolder {
public:
    using Visitor = std::function<void(const TracedProcess&, const TraceRecord&)>;

    explicit TraceFolder(std::filesystem::path path) : path_(std::move(path)) {}

    bool exists() const;
    std::filesystem::path records() const { return path_ / "records"; }
    std::filesystem::path calibration(std::size_t device) const;
    std::uint64_t record_bytes() const;

    void write(const TraceManifest& manifest) const;

    // Both throw Error for a damaged trace. The processes come one after another, each beginning with its
    // record of the kind `process`; texts are not visited.
    TraceManifest manifest() const;
    void visit(const Visitor& visitor) const;

private:
    std::vector<std::filesystem::path> record_files() const;

    std::filesystem::path path_;
};

// Perfetto's viewer runs out of memory on much more.
constexpr std::int64_t most_timeline_calls = 250'000;

// Streams Chrome's trace-event JSON. The devices with these texts get no spans, only their host calls.
void write_timeline(const TraceFolder& trace, const std::set<std::string>& untrusted_devices,
                    const std::filesystem::path& file);

}  // namespace tickproof
