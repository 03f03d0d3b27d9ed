#pragma once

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

// The first three are what the traced program saw.
struct TracedDevice {
    std::string name;
    std::string platform;
    std::string place;         // PLATFORM:DEVICE
    std::string uncalibrated;  // why it has no calibration run; empty when it has one

    // As the records have it.
    std::string text() const { return name + "\n" + platform + "\n" + place; }
    static TracedDevice from_text(const std::string& text);
};

// What trace.json holds.
struct TraceManifest {
    int format = trace_format;
    std::string version;  // of tickproof
    std::string started;  // UTC, ISO 8601
    std::string command;  // as a shell line
    Machine machine;
    std::optional<Ending> ending;  // empty if tickproof itself was killed first
    double duration_s = 0;
    std::uint64_t record_bytes = 0;  // when the command ended; its children may add more
    std::vector<TracedDevice> devices;
};

struct TracedProcess {
    std::uint32_t id = 0;
    std::vector<std::string> texts;

    const std::string& text(std::uint32_t number) const;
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
