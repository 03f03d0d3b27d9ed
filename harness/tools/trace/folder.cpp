#include "tools/trace/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "model/clean_text.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "runs/json.hpp"

namespace tickproof {

template <typename V>
void fields(V& v, Ending& ending) {
    v("status", ending.status);
    v("signal", ending.signal);
}

template <typename V>
void fields(V& v, TracedDevice& device) {
    v("name", device.name);
    v("platform", device.platform);
    v("place", device.place);
    v.defaulted("api", device.api, std::string(opencl_api));
    v.optional("driver", device.driver);
    v.defaulted("kind", device.kind, DeviceKind::other);
    v.optional("uncalibrated", device.uncalibrated);
}

template <typename V>
void fields(V& v, Repeat& repeat) {
    v("begin_ns", repeat.begin_ns);
    v("end_ns", repeat.end_ns);
}

template <typename V>
void fields(V& v, TraceManifest& manifest) {
    v("format", manifest.format);
    v("version", manifest.version);
    v("started", manifest.started);
    v("command", manifest.command);
    v("machine", manifest.machine);
    v("ending", manifest.ending);
    v("duration_s", manifest.duration_s);
    v.defaulted("planned_repeats", manifest.planned_repeats, std::size_t{1});
    v.optional("repeats", manifest.repeats);
    v.optional("api", manifest.api);
    v.optional("other_injection", manifest.other_injection);
    v("record_bytes", manifest.record_bytes);
    v("devices", manifest.devices);
}

namespace {

constexpr std::uintmax_t trace_manifest_limit_bytes = 16 * mebibyte;
constexpr const char* damaged_trace =
    "Use an undamaged trace, and a tickproof at least as new as the one that wrote it.";

// The host's clock counts from boot, and the judges add to its times.
constexpr std::int64_t century_ns = second * 3600 * 24 * 365 * 100;

void check_repeats(const std::vector<Repeat>& repeats) {
    std::int64_t latest_ns = 0;
    for (const Repeat& repeat : repeats) {
        if (repeat.begin_ns < latest_ns || repeat.end_ns <= repeat.begin_ns || repeat.end_ns > century_ns) {
            throw json::Malformed("the times of its repeats are out of order");
        }
        latest_ns = repeat.end_ns;
    }
}

// Empty for a sound record.
std::string_view damage_of(const TraceRecord& record, bool first) {
    if (first != (record.kind == TraceKind::process) || (first && record.size != trace_magic)) {
        return "it is not what the tracing layer writes";
    }
    if (first && (record.status < 1 || record.status > trace_format)) {
        return "it has an unknown format";
    }
    // Its characters lie over the later fields.
    if (record.kind == TraceKind::text) {
        return record.subject >= trace_text_limit || record.size > trace_text_piece_bytes
                   ? "its text is out of range"
                   : "";
    }
    if (record.kind > TraceKind::dropped || record.call > TraceKind::graph ||
        record.cause > FailureCause::incomplete) {
        return "its kind is unknown";
    }
    if (std::max({record.begin_ns, record.returned_ns, record.wait_ns, record.done_ns}) > century_ns) {
        return "it has a time over a century after boot";
    }
    return std::min({record.begin_ns, record.returned_ns, record.wait_ns, record.done_ns}) < 0
               ? "it has a negative time"
               : "";
}

// A piece may end inside a character, so the bytes are kept apart. The text is what JSON gives back for them.
void add_text(TracedProcess& process, std::vector<std::string>& bytes, const TraceRecord& record) {
    bytes.resize(std::max<std::size_t>(bytes.size(), record.subject + 1));
    process.texts.resize(bytes.size());
    std::string& text = bytes[record.subject];
    if (text.size() < trace_text_limit_bytes) {
        text.append(reinterpret_cast<const char*>(&record) + trace_text_offset, record.size);
        process.texts[record.subject] = valid_utf8(text);
    }
}

// Until `take` gives false.
void read_records(const std::filesystem::path& path, const std::function<bool(const TraceRecord&)>& take) {
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw Error("read " + path.string(), last_error(), damaged_trace);
    }
    TraceRecord record;
    for (std::size_t number = 1; file.read(reinterpret_cast<char*>(&record), sizeof record).gcount() > 0;
         ++number) {
        if (record.kind == TraceKind::unused) {
            return;
        }
        if (const std::string_view damage = file ? damage_of(record, number == 1) : "it is cut short";
            !damage.empty()) {
            throw Error(fmt::format("read {}, record {}", path.string(), number), std::string(damage),
                        damaged_trace);
        }
        if (!take(record)) {
            return;
        }
    }
}

void visit_file(const std::filesystem::path& path, const TraceFolder::Visitor& visitor) {
    TracedProcess process;
    std::vector<std::string> text_bytes;
    // A CUDA call's record is completed later, with texts that follow it in the file.
    bool texts_first = false;
    read_records(path, [&](const TraceRecord& record) {
        if (record.kind == TraceKind::process) {
            process.id = record.thread;
            texts_first = record.has(TraceRecord::from_cupti);
        } else if (record.kind == TraceKind::text) {
            add_text(process, text_bytes, record);
        }
        return texts_first;
    });
    read_records(path, [&](const TraceRecord& record) {
        if (record.kind != TraceKind::text) {
            visitor(process, record);
        } else if (!texts_first) {
            add_text(process, text_bytes, record);
        }
        return true;
    });
}

}  // namespace

TracedDevice TracedDevice::from_text(const std::string& text) {
    // From the end, since a name may hold line ends of its own.
    TracedDevice device{.name = text};
    for (std::string* field : {&device.place, &device.platform}) {
        if (const std::size_t end = device.name.rfind('\n'); end != std::string::npos) {
            *field = device.name.substr(end + 1);
            device.name.resize(end);
        }
    }
    return device;
}

TracedDevice TracedDevice::of_record(const std::string& text, const TraceRecord& record) {
    TracedDevice device = from_text(text);
    device.api = record.has(TraceRecord::from_cupti) ? cuda_api : opencl_api;
    return device;
}

const std::string& TracedProcess::text(std::uint32_t number) const {
    static const std::string unknown = "unknown";
    return number < texts.size() && !texts[number].empty() ? texts[number] : unknown;
}

bool TraceFolder::exists() const {
    std::error_code unreadable;
    return std::filesystem::exists(path_ / trace_manifest_name, unreadable);
}

std::filesystem::path TraceFolder::calibration(std::size_t device) const {
    return path_ / "calibration" / std::to_string(device);
}

std::vector<std::filesystem::path> TraceFolder::record_files() const {
    std::vector<std::filesystem::path> files;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(records(), absent)) {
        if (entry.path().extension() == ".records" && entry.is_regular_file()) {
            files.push_back(entry.path());
        }
    }
    // A name begins with the time. Perfetto drops what lies before the first process's start.
    std::ranges::sort(files, {}, [](const std::filesystem::path& file) {
        return std::pair(std::strtoull(file.filename().c_str(), nullptr, 10), file);
    });
    return files;
}

std::uint64_t TraceFolder::record_bytes() const {
    std::uint64_t bytes = 0;
    for (const std::filesystem::path& file : record_files()) {
        bytes += std::filesystem::file_size(file);
    }
    return bytes;
}

void TraceFolder::write(const TraceManifest& manifest) const {
    replace_file(path_ / trace_manifest_name,
                 json::print(json::encode(manifest), json::Layout::pretty) + "\n");
}

TraceManifest TraceFolder::manifest() const {
    const std::filesystem::path path = path_ / trace_manifest_name;
    try {
        auto manifest = json::decode<TraceManifest>(json::parse_document(
            read_file(path, trace_manifest_limit_bytes), "command", "trace", trace_format));
        check_repeats(manifest.repeats);
        if (const std::uint64_t bytes = record_bytes(); bytes < manifest.record_bytes) {
            throw Error("read " + records().string(),
                        fmt::format("it holds {} bytes of the {} recorded", bytes, manifest.record_bytes),
                        damaged_trace);
        }
        return manifest;
    } catch (const json::Malformed& cause) {
        throw Error("read " + path.string(), cause.what(), damaged_trace);
    }
}

void TraceFolder::visit(const Visitor& visitor) const {
    for (const std::filesystem::path& file : record_files()) {
        visit_file(file, visitor);
    }
}

}  // namespace tickproof
